import html
import re
from pathlib import Path

import pytest

import contextbath
from contextbath import treat
from contextbath.treatment.model import Entry
from contextbath.treatment.render import view


def rows(page):
    """What a reader sees without hovering: each row's first line, with the words under it."""
    found = re.findall(r'<div class="cb-line [^>]*><div [^>]*>([^<\n]*).*?<b>(.*?)</div>', page, re.DOTALL)
    return {html.unescape(text): html.unescape(re.sub("<.*?>", "", why)) for text, why in found}


def test_each_sentence_shows_its_fate_and_reason(example):
    shown = rows(treat(example)._repr_html_())
    assert set(example["context"].splitlines()) <= shown.keys()
    assert shown["Decided to use pyarrow for Parquet."].startswith(
        "○ Archived: no longer holds (replaced by “Actually, we'll use the existing polars"
    )
    assert "proved wrong (see “Found the cause" in shown["I think the CSV writer is the bottleneck."]
    assert shown["Tried streaming the CSV writer; still slow."] == '● Kept: something that was tried (it says "tried").'


def test_no_room_is_told_from_a_kind_that_the_rules_never_keep(example):
    attempt = "Tried streaming the CSV writer; still slow."
    assert "no room" in rows(treat(example, budget=45)._repr_html_())[attempt]
    assert "leave such text out" in rows(treat(example, "keyword")._repr_html_())[attempt]


def test_an_evaluation_gives_the_same_reasons(example):
    evaluation = contextbath.evaluate(example, "standard", budget=45, tokenizer="estimate", workers=1)
    assert rows(evaluation.show("1")) == rows(treat(example, budget=45)._repr_html_())


@pytest.mark.parametrize("name", ["example/request.json", "sessions/recurring-bookings.jsonl.gz"])
def test_no_reason_cites_an_id_and_no_sentence_is_left_out(name):
    treatment = treat(contextbath.read(contextbath.bundled(name))[0], budget=1000)
    page, entries = treatment._repr_html_(), list(treatment.fragments())
    ids = {entry.id for entry in entries} | {entry.id.rpartition(".")[0].partition(":")[0] for entry in entries}
    words = set(re.findall(r"\w+(?:[.:-]\w+)*", " ".join(rows(page).values())))
    assert "Kept" in words and not {word for word in words & ids if not word.isalpha() or word.startswith("t")}
    assert " title=" not in page
    assert all(html.escape(entry.text[:100]) in page for entry in entries if entry.speaker == "person")


def test_the_layout_needs_no_style_sheet(example):
    page = re.sub("<style>.*?</style>", "", treat(example)._repr_html_())
    assert "max-height" in page and all(colour in page for colour in view.FATE_COLOURS.values())


def test_a_long_log_is_a_few_lines_and_a_count(example):
    page = treat(example)._repr_html_()
    assert "and 20 more like it" in page and "chunk=17" not in page


def test_evidence_in_an_unknown_form_is_shown_as_text():
    entry = Entry("c.1", "notes", "", "Ship it.", "keep", "ticket", "mine", "<b>an old reason</b>")
    assert "ticket (&lt;b&gt;an old reason&lt;/b&gt;)" in view.fates([entry])


def test_a_stored_evaluation_shows_its_evidence():
    stored = contextbath.Evaluation.load(Path(__file__).parents[1] / "stored/evaluation")
    quoting = stored.fragments[stored.fragments["evidence"].str.startswith('"') & (stored.fragments["tool"] == "")]
    first = quoting.iloc[0]
    assert first["evidence"] in rows(stored.show(first["case"], first["variant"]))[first["text"]]
