import pytest

from contextbath import InputError, Ruleset, treat

OWN = """
format = 1
extends = "standard"
off = ["narration"]

[cues]
decision = ["locked in"]

[weights]
hit = 9

[[rules]]
name = "ticket"
kind = "constraint"
pattern = 'SLA-\\d+'

[[rules]]
name = "heartbeat"
kind = "noise"
phrases = ["still alive"]
"""


def written(tmp_path, text, name="own.toml", encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding=encoding)
    return tmp_path / name


def test_a_file_switches_rules_off_and_adds_cues_and_rules(tmp_path):
    request = {"context": "We locked in Go.\nSee SLA-4.\nLet me look.", "toolResults": ["Still alive\nSLA-9"]}
    entries = treat(request, written(tmp_path, OWN)).fragments()
    assert [entry.kind for entry in entries] == ["decision", "constraint", "note", "call", "noise", "output"]


def test_a_file_extends_another_relative_to_itself(tmp_path):
    written(tmp_path, OWN)
    rules = Ruleset.load(written(tmp_path, 'extends = "own.toml"\noff = "fold"\nweights.error = 1', "child.toml"))
    assert (rules.name, rules.off, rules.weights.hit, rules.weights.error) == ("child", ("narration", "fold"), 9, 1)


@pytest.mark.parametrize("text", [OWN, 'extends = "keyword"\noutput = []', 'extends = "semantic"', "weights.note = 1"])
def test_saving_loses_nothing(tmp_path, text):
    rules = Ruleset.load(written(tmp_path, text))
    assert Ruleset.load(rules.save(tmp_path / "again.toml")) == rules


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(tmp_path, encoding):
    text = OWN.replace("locked in", "decisão")
    typed = text.replace("extends", "Extends").replace("[weights]", "[Weights]").replace("\n", "\r\n")
    assert (
        Ruleset.load(written(tmp_path, typed, "b.toml", encoding)).digest()
        == Ruleset.load(written(tmp_path, text)).digest()
    )


def test_a_file_pasted_from_a_page(tmp_path):
    pasted = "```toml" + OWN.replace(" = ", "\xa0=\xa0") + "```\n"
    assert Ruleset.load(written(tmp_path, pasted, "b.toml")).digest() == Ruleset.load(written(tmp_path, OWN)).digest()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extend = "standard"', "did you mean 'extends'"),
        ('extends = "standrd"', "did you mean 'standard'"),
        ('extends = "own.toml"', "extends itself"),
        ("format = 2", "format 1, not 2"),
        ("weights.eror = 1", "weights: unknown key 'eror'; did you mean 'error'"),
        ("weights.error = -1", "weights.error"),
        ("weights.error = nan", "weights.error"),
        ('extends = "standard"\noff = ["fould"]', "did you mean 'fold'"),
        ('extends = "standard"\ncues.decison = ["x"]', "did you mean 'decision'"),
        ('rules = [{name = "a", kind = "note", pattern = "("}]', "not a regular expression"),
        ('rules = [{name = "a", kind = "note"}]', "would match everything"),
        ("links = {sure = 0.2, likely = 0.9}", "cannot be above"),
        ("weights = 3", "expected a table"),
        ("a = = 1", "line 1"),
        ("```toml\nformat = 1\nextends = “standard”\n```", "line 3, .*: extends = “standard”"),
        ('name = ""', "name: "),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"own.toml: .*{message}"):
        Ruleset.load(written(tmp_path, text))


@pytest.mark.parametrize("budget", [0, -1, 1.5, True, "9"])
def test_a_bad_budget(budget):
    with pytest.raises(InputError, match="budget"):
        treat({"goal": "x"}, budget=budget)


def test_default_budgets():
    assert treat({"goal": "x"}, "keyword").budget is None
    assert treat({"goal": "x"}).budget == 2000
    assert treat({"context": "word " * 8000}).budget == 2500
