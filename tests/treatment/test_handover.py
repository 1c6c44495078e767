"""A conversation is written as a handover: six parts, in order, each fragment in one of them."""

import itertools
import re

import pytest

import contextbath
from tests.chat import agent, call, section, user

ROOT = "/srv/clinic/booking/"
STANDING = "WHERE THINGS STAND"
HEADINGS = ["OBJECTIVE", "CONSTRAINTS", "CONVERSATION", STANDING, "TOOL OUTPUT", "LATEST EXCHANGE"]
PASSING = "9 passed in 0.31s"
FAILING = "E   KeyError: 'slot_length'\nFAILED tests/test_slots.py::test_overlap\n1 failed, 8 passed in 0.42s"


class Harness:
    def __init__(self):
        self.numbers = itertools.count()

    def call(self, name, result, **arguments):
        return call(name, result, f"c{next(self.numbers)}", **arguments)


class ClaudeCode(Harness):
    def run(self, command, output, code=0):
        return self.call("Bash", f"Exit code {code}\n{output}" if code else output, command=command)

    def edit(self, path):
        result = f"The file {path} has been updated successfully."
        return self.call("Edit", result, file_path=path, old_string="length = 20", new_string="length = 30")

    def failed_edit(self, path):
        result = "<tool_use_error>String to replace not found in file.</tool_use_error>"
        return self.call("Edit", result, file_path=path, old_string="length = 25", new_string="length = 30")

    def create(self, path):
        return self.call("Write", f"File created successfully at: {path}", file_path=path, content="SLOTS = []")

    def plan(self, steps):
        todos = [{"content": step, "status": status, "activeForm": "Working"} for step, status in steps.items()]
        return self.call("TodoWrite", "Todos have been modified successfully.", todos=todos)


class Codex(Harness):
    def run(self, command, output, code=0):
        result = f"Chunk ID: 4be1a0\nWall time: 0.5 seconds\nProcess exited with code {code}\nOutput:\n{output}"
        return self.call("exec_command", result, cmd=command, workdir=ROOT)

    def patch(self, body, result):
        return self.call("apply_patch", result, input=f"*** Begin Patch\n{body}\n*** End Patch")

    def edit(self, path):
        body = f"*** Update File: {path}\n@@\n-length = 20\n+length = 30"
        return self.patch(body, f"Success. Updated the following files:\nM {path}")

    def failed_edit(self, path):
        body = f"*** Update File: {path}\n@@\n-length = 25\n+length = 30"
        return self.patch(body, f"apply_patch verification failed: Failed to find expected lines in {path}")

    def create(self, path):
        return self.patch(f"*** Add File: {path}\n+SLOTS = []", f"Success. Updated the following files:\nA {path}")

    def plan(self, steps):
        plan = [{"step": step, "status": status} for step, status in steps.items()]
        return self.call("update_plan", "Plan updated", plan=plan)


class CodexShell(Codex):
    """The older shape, whose command is a list."""

    def run(self, command, output, code=0):
        result = f"Exit code: {code}\nWall time: 0.5 seconds\nOutput:\n{output}"
        return self.call("shell", result, command=["bash", "-lc", command], workdir=ROOT)


@pytest.fixture(params=[ClaudeCode, Codex, CodexShell])
def tools(request):
    return request.param()


@pytest.fixture
def session(tools):
    return {
        "goal": "Let patients book longer visits.",
        "constraints": ["Keep the old URLs working."],
        "messages": [
            user("Make the slots half an hour long."),
            agent("The length is set in two modules."),
            *tools.run("pip install slotlib", "ERROR: No matching distribution found for slotlib", 1),
            user("Do not add any library."),
            *tools.edit(ROOT + "core/slots.py"),
            *tools.create(ROOT + "web/calendar.py"),
            agent("Both modules now use thirty minutes."),
            *tools.run("pytest -q", FAILING, 1),
            user("Why does the overlap test fail?"),
            agent("The fixture lacks a key, which I will add next."),
        ],
    }


def handover(*turns, budget=None):
    messages = [user("Make the slots half an hour long."), *itertools.chain(*turns), agent("That is all so far.")]
    return contextbath.treat({"messages": messages}, budget=budget).compact_context


def lines_with(text, words):
    return [line for line in text.splitlines() if words in line]


def headings_of(text):
    return [heading for line in text.splitlines() for heading in HEADINGS if line.startswith(heading)]


def test_the_six_parts_come_in_order(session):
    text = contextbath.treat(session).compact_context
    assert re.match(r"\[Compacted history.*gap.*\]\n\n", text)
    assert headings_of(text) == HEADINGS
    assert section(text, "OBJECTIVE") == session["goal"]
    assert session["constraints"][0] in section(text, "CONSTRAINTS")
    assert "KeyError: 'slot_length'" in section(text, "TOOL OUTPUT")
    assert section(text, "LATEST EXCHANGE").splitlines() == [
        "User: Why does the overlap test fail?",
        "Agent: The fixture lacks a key, which I will add next.",
    ]


def test_parts_may_go_under_a_small_budget_but_keep_their_order_and_are_never_empty(session):
    for budget in range(30, 300, 15):
        treatment = contextbath.treat(session, budget=budget)
        found = headings_of(treatment.compact_context)
        assert treatment.tokens_after <= budget
        assert found[:2] == HEADINGS[:2]
        assert found == [heading for heading in HEADINGS if heading in found]
        assert all(section(treatment.compact_context, heading).strip("… \n") for heading in found)


def test_the_conversation_is_in_order_and_names_each_speaker(session):
    text = contextbath.treat(session).compact_context
    assert [line for line in section(text, "CONVERSATION").splitlines() if not line.startswith("[")] == [
        "User: Make the slots half an hour long.",
        "Agent: The length is set in two modules.",
        "User: Do not add any library.",
        "Agent: Both modules now use thirty minutes.",
    ]


def test_at_any_budget_a_sentence_stands_under_its_own_speaker():
    messages = []
    for n in range(6):
        messages += [user(f"Order {n + 3} violet chairs for hall_{n}."), agent(f"The amber van_{n} comes on day {n}.")]
    seen = set()
    for budget in range(15, 180, 7):
        text = contextbath.treat({"messages": messages}, budget=budget).compact_context
        for match in re.finditer("violet|amber", text):
            speaker = re.findall("^(User|Agent):", text[: match.start()], re.MULTILINE)[-1]
            seen.add((match.group(), speaker))
    assert seen == {("violet", "User"), ("amber", "Agent")}


def test_what_the_harness_said_is_not_put_in_the_persons_mouth():
    reminder = {**user("The sandbox must stay read-only."), "speaker": "harness"}
    text = handover([agent("Starting."), reminder, agent("Reading the code."), user("Carry on with the slots.")])
    assert not re.search("^User:.*sandbox", text, re.MULTILINE)
    assert "User: Carry on with the slots." in text


def test_a_gap_is_marked():
    turns = [agent(f"Ward {n} has {n * 3 + 1} beds free on floor {n}.") for n in range(40)]
    assert "…" in section(handover(turns, budget=120), "CONVERSATION")
    assert "…" not in section(handover(turns, budget=2000), "CONVERSATION")


def test_a_fragment_stands_in_one_part_only(session):
    sentences = [message["content"] for message in session["messages"] if message["role"] != "tool"]
    pieces = [*filter(None, sentences), *FAILING.splitlines(), "No matching distribution"]
    for budget in (80, 140, 200, 2000):
        text = contextbath.treat(session, budget=budget).compact_context
        assert [piece for piece in pieces if text.count(piece) > 1] == [], text
    assert all(piece in text for piece in pieces), text


def test_a_declared_goal_that_the_person_also_said_is_written_once():
    goal = "Move the dentist's visit to Friday."
    text = contextbath.treat({"goal": goal, "messages": [user(goal), agent("Friday is free.")]}).compact_context
    assert text.count(goal) == 1


def test_a_failed_call_takes_one_line_with_its_outcome(session):
    text = contextbath.treat(session).compact_context
    (line,) = lines_with(section(text, "CONVERSATION"), "pip install slotlib")
    assert re.search("→ failed.*No matching distribution found for slotlib", line)


def test_the_id_on_a_calls_line_gives_its_output_back(session):
    treatment = contextbath.treat(session)
    (line,) = lines_with(section(treatment.compact_context, STANDING), "pytest -q")
    assert FAILING in treatment.get(re.search(r"\[(\w+)\]", line).group(1))


def test_a_call_that_only_prints_the_word_error_did_not_fail(tools):
    text = handover(tools.run("grep -rn ERROR core", 'core/log.py:4:ERROR = "failed to book"'))
    assert "grep -rn ERROR core" in text
    assert "→ failed" not in text


def test_changed_files_are_listed_once_each(tools):
    slots, calendar = ROOT + "core/slots.py", ROOT + "web/calendar.py"
    standing = section(handover(tools.edit(slots), tools.create(calendar), tools.edit(slots)), STANDING)
    (changed,) = lines_with(standing, "changed")
    assert changed.count("core/slots.py") == changed.count("web/calendar.py") == 1


def test_a_file_whose_edit_failed_is_not_listed_as_changed(tools):
    text = handover(tools.edit(ROOT + "core/slots.py"), tools.failed_edit(ROOT + "core/rooms.py"))
    (changed,) = lines_with(section(text, STANDING), "changed")
    assert "slots.py" in changed
    assert "rooms.py" not in changed
    assert any("→ failed" in line for line in lines_with(text, "rooms.py")), text


def test_a_common_path_prefix_is_given_once(tools):
    names = ["core/slots.py", "core/rooms.py", "web/calendar.py"]
    text = handover(*(tools.edit(ROOT + name) for name in names))
    assert all(name in section(text, STANDING) for name in names)
    assert section(text, STANDING).count(ROOT) == 1


def test_an_edit_that_worked_is_not_told_again_as_tool_output(tools):
    text = handover(tools.edit(ROOT + "core/slots.py"), tools.create(ROOT + "web/calendar.py"))
    assert "success" not in section(text, "TOOL OUTPUT").lower(), text


def test_the_latest_branch_and_every_commit_are_given(tools):
    text = handover(
        tools.run("git checkout -b spike", "Switched to a new branch 'spike'"),
        tools.run("git switch -c long-visits", "Switched to a new branch 'long-visits'"),
        tools.run("git commit -am 'Widen slots'", "[long-visits 3fa91bc] Widen slots\n 2 files changed"),
        tools.run("git add . && git commit -m 'Redraw'", "[long-visits 77c0d1e] Redraw\n 1 file changed"),
    )
    standing = section(text, STANDING)
    (branch,) = lines_with(standing, "- branch")
    assert "long-visits" in branch
    assert "spike" not in standing
    assert re.search("3fa91bc.*Widen slots.*77c0d1e.*Redraw", standing, re.DOTALL)


def test_a_checkout_that_failed_does_not_change_the_branch(tools):
    text = handover(
        tools.run("git status", "On branch trunk\nnothing to commit, working tree clean"),
        tools.run("git checkout release", "error: pathspec 'release' did not match any file(s) known to git", 1),
    )
    (branch,) = lines_with(section(text, STANDING), "- branch")
    assert "trunk" in branch


def test_an_amended_commit_replaces_the_one_that_it_amends(tools):
    text = handover(
        tools.run("git commit -m 'Widen slots'", "[trunk 3fa91bc] Widen slots"),
        tools.run("git commit --amend -m 'Widen all slots'", "[trunk 77c0d1e] Widen all slots"),
    )
    (commit,) = lines_with(section(text, STANDING), "- commit")
    assert "77c0d1e" in commit


def test_a_long_command_is_still_read_as_what_it_is():
    files = " ".join(f"core/calendar/views/page_{n}.py" for n in range(10))
    text = handover(ClaudeCode().run(f"git add {files} && git commit -m Redraw", "[trunk 77c0d1e] Redraw"))
    assert "77c0d1e" in section(text, STANDING), text


@pytest.mark.parametrize(
    "command", ["awk 'NR>=3 && NR<=9 {print}' tests/slots_test.py", "test -f core/slots.py && cat core/slots.py"]
)
def test_reading_a_file_is_no_check(command):
    assert "→ passed" not in handover(Codex().run(command, "LENGTH = 30"))


def test_a_failed_checks_line_names_what_failed():
    output = "--- FAIL: TestOverlap (0.01s)\nFAIL\nFAIL\tclinic/slots\t0.2s\nok  \tclinic/rooms\t0.1s\nFAIL"
    (line,) = lines_with(section(handover(Codex().run("go test ./...", output, 1)), STANDING), "go test")
    assert "TestOverlap" in line or "clinic/slots" in line


def test_a_harnesss_wrapping_is_neither_an_outcome_nor_an_excerpt():
    tools = Codex()
    status = tools.run("git status --short", "")
    status[1]["content"] = "Command: /bin/bash -lc 'git status --short'\n" + status[1]["content"]
    text = handover(status, tools.run("cat core/slots.py", "LENGTH = 30"))
    assert [words for words in ("Command: ", "Chunk ID", "Wall time", "[workdir]") if words in text] == []


@pytest.mark.parametrize("codes", [(1, 0), (0, 1), (1, 0, 1), (0, 1, 0)], ids=str)
def test_the_last_outcome_of_a_check_wins(tools, codes):
    runs = [tools.run("pytest -q", FAILING if code else PASSING, code) for code in codes]
    for budget in (80, 2000):
        (line,) = lines_with(section(handover(*runs, budget=budget), STANDING), "pytest -q")
        assert ("→ failed" if codes[-1] else "→ passed") in line


def test_each_check_has_an_outcome_of_its_own(tools):
    text = handover(
        tools.run("mypy core", "core/slots.py:3: error: Missing return\nFound 1 error in 1 file", 1),
        tools.run("pytest tests/test_slots.py", FAILING, 1),
        tools.run("pytest tests/test_rooms.py", PASSING),
        tools.run("npm run build", ""),
    )
    outcomes = {"mypy core": "failed", "pytest tests/test_slots": "failed", "test_rooms": "passed", "build": "passed"}
    for command, outcome in outcomes.items():
        assert re.search(f"{command}.*→ {outcome}", section(text, STANDING)), text


@pytest.mark.parametrize("rerun", [f"cd {ROOT} && pytest -q", "pytest -q 2>&1 | tail -5", "pytest -v"])
def test_a_rerun_in_other_words_is_the_same_check(tools, rerun):
    standing = section(handover(tools.run("pytest -q", FAILING, 1), tools.run(rerun, PASSING)), STANDING)
    assert "→ passed" in standing
    assert "→ failed" not in standing


def test_a_failure_whose_exit_code_a_pipe_hid_is_still_a_failure(tools):
    assert "→ failed" in section(handover(tools.run("pytest -q | tail -3", FAILING)), STANDING)


def test_open_to_dos_come_from_the_latest_plan(tools):
    first = {"Widen the slots": "in_progress", "Rename the rooms": "pending"}
    latest = {"Widen the slots": "completed", "Redraw the calendar": "in_progress", "Tell reception": "pending"}
    text = handover(tools.plan(first), tools.plan(latest))
    assert section(text, STANDING).splitlines() == [
        "- finished: Widen the slots",
        "- in progress: Redraw the calendar",
        "- to do: Tell reception",
    ]


def test_a_plans_statuses_are_never_shown_without_their_steps(tools):
    text = handover(tools.plan({"Widen the slots": "completed", "Tell reception": "pending"}))
    assert "Tell reception" in text
    assert not re.search(r"^\s*(pending|completed)$", text, re.MULTILINE), text


def test_a_chat_without_calls_has_no_parts_about_calls():
    assert headings_of(handover([agent("Which clinic?"), user("The one in Braga.")])) == [
        "CONVERSATION",
        "LATEST EXCHANGE",
    ]


def test_a_handover_treated_again_keeps_its_orders_nests_no_heading_and_does_not_grow(session):
    first = contextbath.treat(session).compact_context
    for request in ({"context": first}, {"messages": [user(first)]}):
        again = contextbath.treat(request).compact_context
        assert len(again) <= len(first), again
        assert all(again.count(heading) <= 1 for heading in HEADINGS), again
        assert all(order in again for order in [session["goal"], *session["constraints"], "Do not add any library."])


def test_a_rule_set_can_ask_for_the_briefing_layout(session, tmp_path):
    rules = tmp_path / "sorted.toml"
    rules.write_text('format = 1\nextends = "standard"\nlayout = "briefing"\n', encoding="utf-8")
    text = contextbath.treat(session, rules).compact_context
    assert text.startswith("OBJECTIVE\n")
    assert not {"CONVERSATION", STANDING, "LATEST EXCHANGE"} & set(headings_of(text))
    assert "Do not add any library." in section(text, "CONSTRAINTS STATED")


def test_the_response_still_sorts_a_conversations_notes(session):
    keep = contextbath.treat(session).to_dict()["keep"]
    assert keep["objective"] == session["goal"]
    assert keep["constraints"] == ["Keep the old URLs working.", "Do not add any library."]


def test_notes_keep_their_headings():
    notes = {
        "CONSTRAINTS STATED ALONG THE WAY": "We must not close the front desk.",
        "DECISIONS": "Decided to use paper tickets.",
        "CURRENT STATE": "Currently the printer is in room 2.",
        "DISCOVERIES": "Found that most patients come before ten.",
    }
    text = contextbath.treat({"goal": "Shorten the queue.", "context": list(notes.values())}).compact_context
    assert {block.splitlines()[0] for block in text.split("\n\n")} == {"OBJECTIVE", *notes}
    assert all(section(text, heading) == f"- {note}" for heading, note in notes.items())


@pytest.mark.parametrize("set_up", [f"cd {ROOT}", "# See whether it holds", "set -e\n"])
def test_a_script_is_named_and_read_by_the_work_that_it_does(set_up):
    text = handover(ClaudeCode().run(f"{set_up}\npytest -q", FAILING, 1))
    assert "pytest -q → failed" in section(text, STANDING), text


def test_a_suite_that_logs_errors_but_counts_no_failure_passed():
    output = "\n".join(
        [
            "bun test v1",
            "ERROR job 2 failed: timeout",
            *(f"slots/{name}.test.ts" for name in "abcdef"),
            "9 pass",
            "0 fail",
        ]
    )
    assert "→ passed" in handover(ClaudeCode().run("bun test", output))


def test_a_commit_in_a_trial_repository_is_not_the_projects():
    text = handover(ClaudeCode().run("cd /tmp/try && git init && git commit -m x", "[main (root-commit) 3fa91bc] x"))
    assert "- commit" not in text


def test_the_most_edited_file_is_listed_first_and_a_scratch_file_last(tools):
    paths = [ROOT + "core/slots.py", ROOT + "core/slots.py", ROOT + "core/rooms.py", "/tmp/try.py"]
    (changed,) = lines_with(section(handover(*map(tools.edit, paths)), STANDING), "changed")
    assert re.search("slots.py.*rooms.py.*try.py", changed)


def test_what_a_wait_returned_is_headed_by_its_command():
    tools = Codex()
    started = tools.call("exec_command", "Process running with session ID 71", cmd="pytest -q")
    text = handover(started, tools.call("write_stdin", f"Process exited with code 1\n{FAILING}", session_id=71))
    assert "pytest -q" in section(text, "TOOL OUTPUT")
    assert "session_id" not in text


def test_a_time_limit_does_not_make_it_another_command():
    failed = call("Bash", f"Exit code 1\n{FAILING}", "a", command="ruff check", timeout=60000)
    text = handover(failed, call("Bash", "All checks passed!", "b", command="ruff check", timeout=300000))
    assert "→ failed" not in section(text, STANDING)


def test_a_heading_that_git_prints_is_no_branch(tools):
    assert "- branch:" not in handover(tools.run("gh pr view 7", "title: Slots\n## Changes\nLonger slots"))
    assert "- branch: ## longer-slots" in handover(tools.run("git status -sb", "## longer-slots\n M slots.py"))


def test_the_branch_is_read_from_the_first_of_several_commands(tools):
    shown = tools.run("git branch --show-current && git log --oneline -3", "trunk\n1a2b3c4 A\n2b3c4d5 B\n3c4d5e6 C")
    assert "- branch: trunk" in handover(shown)


def test_a_request_that_is_sent_again_with_more_stands_once():
    first = "Make the slots half an hour long."
    assert handover([user(f"{first} Leave the lunch break."), agent("I will."), user("And prices?")]).count(first) == 1


def test_a_check_that_the_last_words_announce_follows_them(tools):
    messages = [
        user("Mend the overlap."),
        agent("It is mended. Now the whole suite."),
        *tools.run("pytest", FAILING, 1),
    ]
    text = contextbath.treat(messages).compact_context
    assert text.index("Now the whole suite.") < text.index("→ failed")


def test_the_errors_of_the_check_in_hand_go_in_before_old_talk(tools):
    talk = [user(f"Never open room {number} before {number} in the morning.") for number in range(60)]
    errors = ["slots.py:4:1: error: unused import", "slots.py:9:1: error: bad comparison", "web.py:2:5: error: no name"]
    lint = tools.run("ruff check", "\n".join([*errors, "Found 3 errors."]), 1)
    text = handover(talk, [user("Run the linter.")], lint, budget=400)
    assert all(error in text for error in errors)


def test_a_bracket_alone_is_no_excerpt(tools):
    source = "\n\n".join(
        f"func slot{n}() {{ return lengthOfSlotInMinutes(room{n}, openingHours{n})\n\n}}" for n in range(40)
    )
    for budget in range(30, 120, 3):
        excerpt = section(handover(tools.call("Read", source, file_path="slots.go"), budget=budget), "TOOL OUTPUT")
        assert excerpt.count("}") <= excerpt.count("{")


def test_a_closing_question_does_not_bring_the_last_heading():
    advice = agent("**Costs**\n\nLonger slots mean fewer visits a day for each of the doctors.\n\nShall I go ahead?")
    messages = [user("Should the slots be longer?"), advice, user("yes")]
    texts = [contextbath.treat(messages, budget=budget).compact_context for budget in range(15, 50)]
    assert any("Shall I go ahead?" in text and "**Costs**" not in text for text in texts)


def test_the_question_that_ends_a_long_message_is_kept():
    story = " ".join(f"Room {number} was repainted in week {number}." for number in range(30))
    talk = [agent(f"We decided that ward {number} closes at {number}.") for number in range(40)]
    question = "Would that be a reason to worry about any of it?"
    assert question in handover([agent("Done."), user(f"{story} {question}")], talk, [user("Go on.")], budget=200)


def test_a_long_yes_brings_the_proposal_that_it_answers():
    talk = [agent(f"We decided that ward {number} closes at {number}.") for number in range(40)]
    proposal = "One way would be to refuse a booking at lunch. Let me know if you want that."
    assent = user("yes, let's do this for the dentists, and after that we can talk about the prices for long visits")
    assert proposal in handover(talk, [agent(f"It is safe as it is.\n\n{proposal}"), assent], budget=110)


def test_the_plain_baseline_keeps_one_copy_of_what_recurs_in_other_turns():
    turns = [turn for day in ("Monday", "Friday") for turn in (user(f"Book {day}."), agent("Anything else for you?"))]
    assert contextbath.treat(turns, "keyword").to_dict()["discard"]["duplicates"] == 1
    assert contextbath.treat(turns, "standard").to_dict()["discard"]["duplicates"] == 0


def test_a_rule_set_that_extends_nothing_is_named_as_the_cause_of_an_empty_text(tmp_path):
    (tmp_path / "bare.toml").write_text("[weights]\nerror = 7.4\n")
    treatment = contextbath.treat("We will use polars.", tmp_path / "bare.toml", budget=100)
    assert not treatment.compact_context
    assert 'extends = "standard"' in " ".join(treatment.warnings)
