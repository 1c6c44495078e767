import re
import shlex

import pytest

import contextbath
from contextbath.cli.parser import parser
from tests.conftest import ROOT
from tests.documents import PAGES, blocks


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert names["contextbath"] is contextbath


@pages_with("toml")
def test_rule_set_examples_load_and_change_something(page, tmp_path):
    for block in blocks(page, "toml"):
        (tmp_path / "example.toml").write_text(block, encoding="utf-8")
        assert contextbath.Ruleset.load(tmp_path / "example.toml").rules != contextbath.Ruleset.load("standard").rules


@pages_with("sh")
def test_commands_have_the_flags_shown(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("contextbath ")]
    assert lines
    for line in lines:
        parser().parse_args(shlex.split(line, comments=True)[1:])


@pytest.mark.parametrize("page", [*PAGES, ROOT / "corpora/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
