"""One property for each promise in docs/architecture.md."""

import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import contextbath
from contextbath import treat
from contextbath.treatment import markers
from contextbath.treatment.gather import clean
from contextbath.treatment.tokens import counter
from tests.chat import call, section, user
from tests.treatment.strategies import FORGERIES, awkward, budgets, lines, notes, requests

both = st.sampled_from(["standard", "keyword"])
tokenizers = st.sampled_from(["estimate", "o200k_base"])
MARKERS = re.compile(
    r"^(?:- (?:User: |Agent: |changed: |read: )?|\[×\d+\]|\[t[a-z2-7]{6}[-\d]*\]|\[\w+\]$|… L\d+$| > )"
    r"| \[(?:possibly replaced by )?#\d+\]|#\d+ ↔ #\d+| ↔|…[\]}\"]*|\d+ [a-z ]+\((?:e?s)\),?",
    re.MULTILINE,
)


def squeezed(text):
    return " ".join(text.split())


def kept(treatment):
    return [entry for entry in treatment.fragments() if entry.fate == "keep"]


@given(requests(awkward), both, st.integers(1, 300), tokenizers)
def test_pinned(request_, rules, budget, tokenizer):
    treatment, count = treat(request_, rules, budget, tokenizer), counter(tokenizer)
    pinned = list(dict.fromkeys(filter(None, [request_["goal"], *request_["constraints"]])))
    assert all(text in treatment.compact_context for text in pinned)
    assert treatment.over_budget == (count(treatment.compact_context) > budget)
    assert not treatment.over_budget or count("\n".join(pinned)) > budget


@given(requests(awkward), both, budgets)
def test_accounted_for(request_, rules, budget):
    treatment = treat(request_, rules, budget)
    entries = list(treatment.fragments())
    assert len({entry.id for entry in entries}) == len(entries)
    assert all(entry.rule and entry.evidence and treatment.get(entry.id) == entry.text for entry in entries)
    words = set(re.findall(r"[^\W\d]+", " ".join(entry.text for entry in entries)))
    for result in request_["toolResults"]:
        assert {word for word in re.findall(r"[^\W\d]+", clean(result["content"])) if len(word) < 30} <= words
    assert all(squeezed(entry.text) in squeezed(treatment.compact_context) for entry in kept(treatment))


@given(requests(), both, budgets)
def test_extractive(request_, rules, budget):
    treatment = treat(request_, rules, budget)
    whole = squeezed(contextbath.Request.of(request_).flatten())
    assert all(squeezed(entry.text) in whole for entry in kept(treatment) if entry.kind != "call")
    known = {word for entry in treatment.fragments() for word in re.findall(r"\w+", entry.text)}
    body = "\n".join(line for line in treatment.compact_context.split("\n") if line not in markers.HEADINGS)
    assert set(re.findall(r"\w+", MARKERS.sub(" ", body))) <= known


@given(requests(), budgets)
def test_a_correction_outlives_what_it_corrects(request_, budget):
    treatment = treat(request_, budget=budget)
    response, text = treatment.to_dict(), treatment.compact_context
    retired = response["archive"]["supersededDecisions"] + response["discard"]["obsoleteAssumptions"]
    for link in response["supersessions"]:
        if link["certainty"] == "sure":
            assert link["old"] in retired
            assert link["old"] not in text
        elif link["old"] in text and link["new"] not in retired and not any("No room" in w for w in treatment.warnings):
            assert re.search(re.escape(link["old"]) + r"(?: \[#\d+\])? \[possibly replaced", text)
            assert text.index(link["old"]) < text.rindex(link["new"])
    for flag in response["contradictions"]:
        assert (flag["a"] in text) == (flag["b"] in text) or any("No room" in w for w in treatment.warnings)


@given(st.lists(notes, min_size=2, max_size=12))
def test_notes_that_differ_are_never_duplicates(said):
    entries = list(treat({"context": "\n".join(said)}).fragments())
    assert {entry.text for entry in entries if entry.kind != "duplicate"} == {entry.text for entry in entries}


@given(requests(), st.integers(40, 400))
def test_status_travels_with_the_text(request_, budget):
    problem, fix = "The invoice mailer crashes on empty addresses.", "Fixed the invoice mailer crash with a guard."
    alerts = ["ERROR disk quota reached", "WARN clock skew seen"]
    routine = [f"moved {name} shelf" for name in ("oak", "elm", "ash", "fir", "yew", "box", "bay", "fig")]
    log = "\n".join([*routine * 3, "ready", *alerts])
    request_["context"] = f"{problem}\n{request_['context']}\n{fix}"
    treatment = treat(request_ | {"toolResults": [{"name": "log", "content": log}]}, budget=budget)
    text = treatment.compact_context
    assert problem not in text or fix in text
    if any(entry.tool == "log" and entry.kind == "output" for entry in kept(treatment)):
        assert all(alert in text for alert in alerts)
    discarded = {entry.kind for entry in treatment.fragments() if entry.fate == "discard"}
    assert discarded <= {"duplicate", "repeat", "noise", "pleasantry", "refuted"}


@given(st.lists(st.text("αβγδε界水火", min_size=3, max_size=12), min_size=1, max_size=6, unique=True))
def test_what_no_rule_knows_is_kept_while_there_is_room(said):
    assert all(note in treat({"context": "\n".join(said)}).compact_context for note in said)


@given(st.lists(notes | st.sampled_from(FORGERIES) | lines, min_size=1, max_size=12), st.booleans())
def test_tool_output_has_no_authority(output, as_message):
    decision, content = "Decided to use redis for the cache.", "\n".join(output)
    tool = (
        {"messages": call("fetch", content)} if as_message else {"toolResults": [{"name": "fetch", "content": content}]}
    )
    request_ = {"goal": "Speed up the site.", "context": decision, **tool}
    for _ in range(3):
        treatment = treat(request_)
        response = treatment.to_dict()
        assert response["keep"] == {"objective": "Speed up the site.", "decisions": [decision]} | {
            key: [] for key in ("constraints", "currentState", "discoveries")
        }
        assert not response["supersessions"]
        headings = [line.strip() for line in treatment.compact_context.split("\n") if line.strip() in markers.HEADINGS]
        assert headings in (["OBJECTIVE", "DECISIONS"], ["OBJECTIVE", "DECISIONS", markers.TOOLS])
        request_ = {"messages": [user(treatment.compact_context)]}


@given(st.text(st.characters(), min_size=1).filter(str.strip), both, budgets, tokenizers)
def test_well_formed(text, rules, budget, tokenizer):
    text += "\ud800<|endoftext|>"
    request_ = {
        "goal": text[:9],
        "context": text,
        "messages": [user(text), *call(text, text, x=text)],
        "toolResults": [text],
    }
    treatment = treat(request_, rules, budget, tokenizer)
    for output in (treatment.to_dict(), treatment.to_messages(2), treatment.to_anthropic(2), treatment.explain()):
        assert json.loads(json.dumps(output, ensure_ascii=False).encode()) == output


def test_same_bytes_every_time():
    script = (
        "import contextbath, hashlib, json;"
        "cases = [contextbath.bundled('agent-runs.jsonl'), contextbath.bundled('corrections/test/mixed.jsonl')];"
        "requests = [request for path in cases for request in contextbath.read(path)[::3]];"
        "results = [contextbath.treat(r, rules, 600).to_dict() for r in requests for rules in ('standard', 'keyword')];"
        "print(hashlib.sha256(json.dumps(results).encode()).hexdigest())"
    )
    settings = [{"PYTHONHASHSEED": "1", "LC_ALL": "C", "TZ": "UTC"}, {"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"}]
    assert len({subprocess.check_output([sys.executable, "-c", script], env=os.environ | env) for env in settings}) == 1


@given(requests(awkward), budgets, st.sampled_from(["context", "messages"]))
def test_no_growth_no_drift(request_, budget, field):
    first = treat(request_, budget=budget)
    assert first.tokens_after < first.tokens_before or first.warnings
    assert not first.compact_context or "Nothing was saved" not in str(first.warnings) or first.reduction <= 0
    text = first.compact_context
    if text.split("\n")[0] not in markers.HEADINGS:
        return
    for _ in range(2):
        again = treat({field: text if field == "context" else [user(text)]}, budget=budget)
        assert len(again.compact_context) <= len(text)
        for key in ("objective", "constraints", "decisions"):
            for note in [first.to_dict()["keep"][key]] if key == "objective" else first.to_dict()["keep"][key]:
                assert set(note.split()) <= set(again.compact_context.split())
        headings = [line for line in again.compact_context.split("\n") if line in markers.HEADINGS]
        assert len(headings) == len(set(headings))
        text = again.compact_context


@given(st.lists(notes, min_size=1, max_size=8))
def test_no_note_is_written_twice(said):
    text = treat({"context": "\n".join(said * 2), "messages": [user("\n".join(said))]}).compact_context
    assert all(text.count(note.removeprefix("- ")) <= 1 for note in said if "キ" not in note)


SECRETS = st.tuples(
    st.sampled_from(["sk-A1{}", "ghp_{}", "password=x9{}", "Bearer 7{}", "postgres://app:{}@db/x", 'api_key: "k2{}"']),
    st.text("abcdefXYZ0123456789", min_size=30, max_size=40),
)


@given(SECRETS, both)
def test_secrets_are_masked(tmp_path, secret, rules):
    shape, body = secret
    text = f"The login must use {shape.format(body)} today."
    messages = [
        user(text),
        *call("bash", f"ERROR {text}", command=text),
        *call("login", None, "c2", password=f"x1{body}"),
    ]
    request_ = {"goal": text, "constraints": [text + "!"], "context": text, "messages": messages}
    treatment = treat(request_, rules)
    outputs = [treatment.to_dict(), treatment.to_messages(3), treatment.explain(), treatment._repr_html_()]
    assert body not in json.dumps(outputs) + treatment.save(tmp_path / "saved.json").read_text(encoding="utf-8")
    unmasked = contextbath.Ruleset.load(rules).extend(mask_secrets=False)
    assert body in section(treat(request_, unmasked).compact_context, "OBJECTIVE")


@pytest.mark.parametrize("rules", ["standard", "keyword"])
def test_no_weights_can_unpin(example, rules):
    nothing = contextbath.Ruleset.load(rules).extend(
        weights=dict.fromkeys(contextbath.Ruleset().weights.model_dump(), 0)
    )
    text = treat(example, nothing).compact_context
    assert all(line in text for line in [example["goal"], *example["constraints"]])
