"""The promises of docs/architecture.md that hold under every rule set: 1, 2, 3, 7, 8, and 10 on secrets.

Those on meaning (4, 5, 11) and on treating a compact context again (6, 9) are in the two files beside this one.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

import contextbath
from contextbath import treat
from contextbath.treatment import markers
from contextbath.treatment.gather import clean
from contextbath.treatment.tokens import counter
from tests.chat import agent, call, section, user
from tests.treatment.strategies import (
    UNIT,
    all_forms,
    awkward,
    budgets,
    few,
    requests,
    rules_for,
    some,
    standard_forms,
    told,
)

tokenizers = st.sampled_from(["estimate", "o200k_base"])
FIXED_TEXT = re.compile(
    "|".join(
        [
            *(f"^{re.escape(line)}$" for line in (*markers.HEADINGS, markers.PREFACE)),
            r"^(?:- )?(?:User|Agent):|^- (?:changed[a-z ]*|read): (?:(?:src/)?app\.py(?:, )?)+",
            r"^\[t[a-z2-7]{6}(?:-\d+)?\](?: (?:logs|write_file|bash)\b)?|^\[(?:output|content)\]$|\[×\d+\]",
            r"→ (?:passed|ran|failed)(?: \(before later edits\))?|\[(?:possibly replaced by )?#\d+\]|#\d+ ↔ #\d+",
            r"\d+ [a-z ]+\(e?s\)|content=|\bok$",
        ]
    ),
    re.MULTILINE,
)


def squeezed(text):
    return " ".join(text.split())


def words(text):
    """Numbers may be a gutter, and a very long word may be cut."""
    return Counter(word for word in re.findall(r"[^\W\d]+", clean(text)) if len(word) < 30)


@all_forms
@some
@given(data=st.data(), budget=st.integers(1, 300), tokenizer=tokenizers)
def test_pinned(form, data, budget, tokenizer):
    request = data.draw(requests(awkward, form))
    treatment, count = treat(request, rules_for(form), budget, tokenizer), counter(tokenizer)
    pinned = list(dict.fromkeys(filter(None, [request["goal"], *request["constraints"]])))
    assert all(text in treatment.compact_context for text in pinned)
    assert treatment.to_dict().get("overBudget", False) == (count(treatment.compact_context) > budget)
    assert treatment.over_budget == (count("\n".join(pinned)) > budget)


@all_forms
def test_no_weights_can_unpin(example, form):
    rules = rules_for(form, **dict.fromkeys(contextbath.Ruleset().weights.model_dump(), 0))
    text = treat(example | ({} if form == "notes" else {"messages": [user("Go on.")]}), rules).compact_context
    assert all(line in text for line in [example["goal"], *example["constraints"]])


@all_forms
@some
@given(data=st.data(), budget=budgets)
def test_accounted_for(form, data, budget):
    request = data.draw(requests(awkward, form))
    treatment = treat(request, rules_for(form), budget)
    entries = list(treatment.fragments())
    assert len({entry.id for entry in entries}) == len(entries)
    assert all(entry.rule and entry.evidence and treatment.get(entry.id) == entry.text for entry in entries)
    messages = request.get("messages", [])
    outputs = [result["content"] for result in request["toolResults"] + [m for m in messages if m["role"] == "tool"]]
    said = UNIT.findall("\n".join([request["context"], *(m["content"] for m in messages if m["role"] != "tool")]))
    assert words("\n".join(outputs + said)) <= words("\n".join(entry.text for entry in entries))
    text = squeezed(treatment.compact_context.replace("\n > ", "\n"))
    assert all(squeezed(entry.text) in text for entry in entries if entry.fate == "keep")


def test_every_line_of_an_old_file_read_is_accounted_for():
    files = {f"part{n}.py": [f"rate_{n}_{row} = lookup({row}) + margin" for row in range(400)] for n in range(5)}
    reads = [message for path, rows in files.items() for message in call("Read", "\n".join(rows), file_path=path)]
    treatment = treat({"messages": [user("Check the rates."), *reads]}, budget=200)
    entries = [entry for entry in treatment.fragments() if entry.speaker == "tool"]
    assert any(fragment.form == "bulk" for fragment in treatment.document.fragments)
    assert [entry.text for entry in entries] == [row for rows in files.values() for row in rows]
    assert all(treatment.get(entry.id) == entry.text for entry in entries[::97])


@all_forms
@some
@given(data=st.data(), budget=budgets)
def test_extractive(form, data, budget):
    """Take away whole units of the input and the fixed markers, and no word is left."""
    request = data.draw(requests(form=form))
    text = treat(request, rules_for(form), budget).compact_context
    whole = "\n".join([contextbath.Request.of(request).flatten(), *map(call_lines, request.get("messages", ()))])
    names = section(text, markers.NAMES)
    assert all(name in whole for name in names.split()[1:])
    assert set(UNIT.findall(text)) <= set(UNIT.findall(whole))
    rest = UNIT.sub("", text.replace(f"{markers.NAMES}\n{names}", ""))
    assert not re.findall(r"\w+", FIXED_TEXT.sub("", rest)), text


def call_lines(message):
    functions = (made["function"] for made in message.get("tool_calls", ()))
    return " ".join(f"{f['name']} {next(iter(json.loads(f['arguments']).values()))}" for f in functions)


@standard_forms
@few
@given(length=st.integers(150, 400), budget=st.integers(60, 150))
def test_only_a_line_too_long_to_keep_is_cut_and_then_between_words_with_a_marker(form, length, budget):
    line = " ".join(f"stop{'x' * (number % 5)}{number}" for number in range(length))
    request = told(form, [user(line)])
    assert line in treat(request, rules_for(form)).compact_context
    first = treat(request, rules_for(form), budget).compact_context
    for text in (first, treat({"context": first}, rules_for(form)).compact_context):
        said = text.replace(f"{markers.NAMES}\n{section(text, markers.NAMES)}", "")
        runs = re.findall(r"(…)?\s*(stop\w*(?: \w+)*)(?=\s*(…)?)", said)
        assert runs
        for before, run, after in runs:
            assert f" {run} " in f" {line} "
            assert (before or line.startswith(run)) and (after or line.endswith(run))


@all_forms
@some
@given(text=st.text(st.characters(), min_size=1).filter(str.strip), budget=budgets, tokenizer=tokenizers)
def test_well_formed(form, text, budget, tokenizer):
    text += "\ud800<|endoftext|>"
    messages = [] if form == "notes" else [user(text), *call(text, text, x=text), agent(text)]
    request = {"goal": text[:9], "context": text, "messages": messages, "toolResults": [text]}
    treatment = treat(request, rules_for(form), budget, tokenizer)
    for output in (treatment.to_dict(), treatment.to_messages(2), treatment.to_anthropic(2), treatment.explain()):
        assert json.loads(json.dumps(output, ensure_ascii=False).encode()) == output


SAME_BYTES = """
import contextbath, hashlib, json
standard = contextbath.Ruleset.load("standard")
for name, step in (("agent-runs.jsonl", 6), ("corrections/test/mixed.jsonl", 5), ("example.jsonl", 1)):
    for request in contextbath.read(contextbath.bundled(name))[::step]:
        for rules in (standard, standard.extend(layout="briefing"), "keyword"):
            treatment = contextbath.treat(request, rules, 600)
            print(hashlib.sha256(json.dumps([treatment.to_dict(), treatment.explain()]).encode()).hexdigest())
"""


def test_same_bytes_every_time():
    places = [{"PYTHONHASHSEED": "1", "LC_ALL": "C", "TZ": "UTC"}, {"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"}]
    here, there = (subprocess.check_output([sys.executable, "-c", SAME_BYTES], env=os.environ | env) for env in places)
    assert here.split() == there.split() != []


SECRETS = st.tuples(
    st.sampled_from(["sk-A1{}", "ghp_{}", "password=x9{}", "Bearer 7{}", "postgres://app:{}@db/x", 'api_key: "k2{}"']),
    st.text("abcdefXYZ0123456789", min_size=30, max_size=40),
)


@all_forms
@some
@given(secret=SECRETS)
def test_secrets_are_masked(tmp_path, form, secret):
    shape, body = secret
    text = f"The login must use {shape.format(body)} today."
    request = {"goal": text, "constraints": [text + "!"], "context": f"Noted. {text}?", "toolResults": [f"WARN {text}"]}
    if form != "notes":
        calls = [*call("bash", f"ERROR {text}", command=text), *call("login", "ok", "c2", password=f"x1{body}")]
        request["messages"] = [user(f"Hear this: {text}"), *calls, agent(f"I see that {text}")]
    treatment = treat(request, rules_for(form))
    written = [treatment.to_dict(), treatment.to_messages(), treatment.to_anthropic(), treatment.explain()]
    written += [treatment._repr_html_(), treatment.save(tmp_path / "saved.json").read_text(encoding="utf-8")]
    assert body not in json.dumps(written)
    unmasked = treat(request, rules_for(form).extend(mask_secrets=False))
    assert body in section(unmasked.compact_context, markers.OBJECTIVE)


def test_the_callers_own_messages_come_back_unmasked():
    earlier, own = "ghp_" + "a1B2" * 9, "ghp_" + "c3D4" * 9
    tail = [*call("bash", f"logged in with {own}", command=f"login --token {own}"), agent(f"I used {own}.")]
    treatment = treat({"messages": [user(f"Log in, but never with {earlier}."), *tail]})
    compact, *verbatim = treatment.to_messages(2)
    assert verbatim == tail
    assert earlier not in compact["content"]
