"""What was undone, written twice or copied into a fork."""

import pytest

from contextbath.errors import InputWarning
from contextbath.readers import Histories, read, stream_cases
from tests.readers.support import as_lines, claude, codex, codex_says, outline, outlines, save

pytestmark = pytest.mark.filterwarnings("error::contextbath.errors.InputWarning")


def line(kind, uuid, parent, content, session="s", **keys):
    return claude(kind, content, uuid=uuid, parentUuid=parent, sessionId=session, **keys)


def turn(name, parent, **keys):
    """A prompt under the id `name`, and its answer under `name!`."""
    return [line("user", name, parent, f"{name}?", **keys), line("assistant", f"{name}!", name, f"{name}.", **keys)]


def said(*names):
    return [text for name in names for text in (f"person: {name}?", f"agent: {name}.")]


@pytest.mark.parametrize(
    ("parents", "live"),
    [
        ({"a": None, "b": "a!", "c": "a!"}, "ac"),
        ({"a": None, "b": "a!", "c": "b!", "d": "a!", "e": "d!"}, "ade"),
        ({"a": None, "b": "a!", "c": "a!", "d": "b!"}, "abd"),
        ({"a": None, "b": None}, "b"),
        ({"a": None, "b": "gone", "c": "gone too"}, "abc"),
        ({"a": None, "b": "gone", "c": "gone"}, "ac"),
    ],
    ids=["one turn", "two turns", "back again", "the first prompt", "missing parents", "one missing parent"],
)
def test_only_the_turns_that_lead_to_the_last_prompt_stay(parents, live):
    assert outlines([each for name, parent in parents.items() for each in turn(name, parent)]) == [said(*live)]


def test_a_rewind_is_seen_through_the_lines_before_a_prompt():
    hook = {"type": "attachment", "uuid": "hook", "parentUuid": "a!", "attachment": {"type": "hook_success"}}
    assert outlines([*turn("a", None), *turn("b", "a!"), hook, *turn("c", "hook")]) == [said("a", "c")]


def test_parallel_results_compactions_and_other_sessions_are_no_rewinds():
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "xy"]
    results = [[{"type": "tool_result", "tool_use_id": name, "content": "ok"}] for name in "xy"]
    lines = [
        line("user", "1", None, "Go."),
        *(line("assistant", "2", "1", calls[:1]), line("assistant", "3", "2", calls[1:])),
        *(line("user", "4", "2", results[0]), line("user", "5", "3", results[1])),
        *turn("a", "4"),
        {"type": "system", "subtype": "compact_boundary", "uuid": "6", "parentUuid": None, "logicalParentUuid": "a!"},
        line("user", "7", "6", "So far.", isCompactSummary=True),
        *turn("b", "7"),
        *turn("c", None, session="another"),
    ]
    calls_and_results = ["x()", "y()", "x gave: ok", "y gave: ok"]
    assert outlines(lines) == [["person: Go.", *calls_and_results, *said("a"), "summary: So far.", *said("b", "c")]]


def test_a_result_that_was_written_before_its_call_follows_it():
    result = line("user", "3", "2", [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}])
    call = line("assistant", "2", "1", [{"type": "tool_use", "id": "c", "name": "ls", "input": {}}])
    lines = [line("user", "1", None, "Go."), result, call, line("assistant", "4", "3", "Done.")]
    assert outlines(lines) == [["person: Go.", "ls()", "ls gave: ok", "agent: Done."]]


def test_lines_written_again_count_once_but_words_said_again_stay():
    again = [line("user", "c", "b!", "a?"), line("assistant", "c!", "c", "a.")]
    assert outlines([*turn("a", None), *turn("b", "a!"), *turn("a", None), *again]) == [said("a", "b", "a")]
    event = {"type": "user.message", "id": "1", "data": {"content": "Go."}}
    assert outlines([event, event, event | {"id": "2"}]) == [["person: Go."] * 2]


def exchange(*names):
    return [codex_says(role, name + end) for name in names for role, end in (("user", "?"), ("assistant", "."))]


def rollback(turns):
    return codex("thread_rolled_back", "event_msg", num_turns=turns)


def test_codex_rolls_back_prompts_and_not_injected_text():
    injected = codex_says("user", "<turn_aborted>\nStopped.\n</turn_aborted>")
    assert outlines([*exchange("a", "b", "c"), injected, rollback(2), *exchange("d")]) == [said("a", "d")]
    assert outlines([*exchange("a", "b", "c"), rollback(1), rollback(0), rollback(1)]) == [said("a")]
    assert outlines([*exchange("a"), rollback(9), *exchange("b")]) == [said("b")]


def test_pi_and_openhands_follow_the_path_to_their_last_entry():
    entries = [("1", None, "a?"), ("2", "1", "b?"), ("3", "1", "c?"), ("4", "gone", "d?")]
    lines = [
        {"type": "message", "id": name, "parentId": parent, "message": {"role": "user", "content": text}}
        for name, parent, text in entries
    ]
    assert outlines(lines) == [["person: a?", "person: c?", "person: d?"]]
    lines = [
        {"kind": "MessageEvent", "source": "user", "id": name, "parent_id": parent, "llm_message": {"content": text}}
        for name, parent, text in entries
    ]
    assert outlines(lines) == [["person: a?", "person: c?", "person: d?"]]


def gemini(name, text):
    return {"id": name, "timestamp": "t", "type": "user", "content": text}


def test_gemini_cli_edits_its_list_and_keeps_what_a_summary_replaced():
    first, second, summary = gemini("1", "a?"), gemini("2", "b?"), gemini("3", "<state_snapshot>So far.")
    assert outlines([first, second, {"$set": {"messages": [first]}}]) == [["person: a?"]]
    edit = {"$patch": {"updates": [{"id": "1", "content": "c?"}], "removeIds": ["2"]}}
    assert outlines([first, second, edit]) == [["person: c?"]]
    assert outlines([first, {"$set": {"messages": [summary]}}]) == [["person: a?", "summary: <state_snapshot>So far."]]


def header(name, parent=None):
    return codex("", "session_meta", id=name, forked_from_id=parent, base_instructions="Be brief.")


def spent(total):
    return codex("token_count", "event_msg", info={"total_token_usage": {"input_tokens": total}})


def corpus(folder, **logs):
    for name, lines in logs.items():
        save(folder / name, as_lines(lines))
    return {case.id: case for case in stream_cases([folder])}


def spoken(cases):
    return {name: [text for text in outline(case.request) if "system" not in text] for name, case in cases.items()}


def test_a_fork_keeps_only_its_own_turns_and_calls_even_if_its_file_comes_first(tmp_path):
    shared = [header("p"), *exchange("a"), spent(10)]
    cases = corpus(tmp_path, fork=[header("f", "p"), *shared, *exchange("c"), spent(25)], parent=shared + exchange("b"))
    assert spoken(cases) == {"parent": said("a", "b"), "fork": said("c")}
    recording = cases["fork"].recording
    assert [(call.message, call.usage.input) for call in recording.calls] == [(2, 15)]
    assert [message.content for message in recording.inherited] == ["a?", "a."]
    assert outline(read(tmp_path / "fork")[0]) == ["system: Be brief.", *said("a", "c")]


def test_forks_of_an_absent_parent_share_its_history_and_a_bare_copy_is_named(tmp_path):
    logs = {name: [header(name, "p"), *exchange("a", *own)] for name, own in {"x": "b", "y": "c", "z": ""}.items()}
    with pytest.warns(InputWarning, match="z: skipped: transcript that only repeats"):
        assert spoken(corpus(tmp_path, **logs)) == {"x": said("a", "b"), "y": said("c")}


def test_a_prompt_typed_again_in_a_fork_stays_with_its_new_answer(tmp_path):
    retry = [header("f", "p"), *exchange("a"), codex_says("user", "b?"), codex_says("assistant", "Anew.")]
    cases = corpus(tmp_path, a=[header("p"), *exchange("a", "b")], b=retry)
    assert spoken(cases)["b"] == ["person: b?", "agent: Anew."]


def test_sessions_that_only_begin_alike_and_copies_of_a_file_stay_whole(tmp_path):
    logs = {"a": [header("p"), *exchange("a")], "b": [header("q"), *exchange("a")], "c": [header("p"), *exchange("a")]}
    assert spoken(corpus(tmp_path, **logs)) == dict.fromkeys("abc", said("a"))


def test_a_claude_fork_is_told_by_its_lines_ids_across_separate_paths(tmp_path):
    parent = save(tmp_path / "parent", as_lines(turn("a", None)))
    fork = save(tmp_path / "fork", as_lines([*turn("a", None, session="f"), *turn("b", "a!", session="f")]))
    histories = Histories()
    cases = {case.id: case for path in (parent, fork) for case in stream_cases([path], histories=histories)}
    assert spoken(cases) == {"parent": said("a"), "fork": said("b")}
