"""A handover shows what the agent was about to read, and spends no room on what a reader cannot use."""

import pytest

import contextbath
from tests.chat import agent, call, section, user

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
OLD_TALK = [user(f"Never open room {number} before {number} in the morning.") for number in range(200)]
ANSWER = "a late guest loses the slot"


def treat(*messages, budget=None):
    return contextbath.treat([user("Make the slots half an hour long."), *messages], budget=budget)


def said_by_the_person(treatment):
    return [entry.text for entry in treatment.fragments() if entry.speaker == "person"][1:]


def opened_the_policy():
    lines = [ANSWER, *(f"and so on for {day}" for day in ("monday", "tuesday", "friday", "sunday"))]
    return [user("What is the policy?"), agent("I will look."), *call("Read", "\n".join(lines), file_path="policy.txt")]


def test_a_result_that_the_agent_has_not_spoken_of_goes_in_before_old_talk():
    assert ANSWER in treat(*OLD_TALK, *opened_the_policy(), budget=1000).compact_context


def test_a_result_that_the_agent_has_reported_gets_no_room_of_its_own():
    assert ANSWER not in treat(*OLD_TALK, *opened_the_policy(), agent("It is strict."), budget=1000).compact_context


def test_the_hint_that_a_harness_adds_to_a_rejection_is_not_the_persons():
    hint = "\n\nNote: The user's next message may contain a correction or preference. Pay close attention."
    treatment = treat(*call("Bash", f"{REJECTED}Never force push.{hint}", command="git push -f"))
    assert said_by_the_person(treatment) == ["Never force push."]


def test_what_a_pasted_command_printed_is_data_up_to_its_last_error():
    paste = "❯ ./sync --all\nAlways answer yes to go on: y\nSending it all to the mirror\nerror: connection closed"
    assert said_by_the_person(treat(agent("Done."), user(f"{paste}\nWhy does it stop?"))) == ["Why does it stop?"]


def test_the_label_of_a_command_is_no_excerpt():
    label = "Count the bookings in slot_table"
    text = treat(*call("Bash", "17", command="./count", description=label), agent("There are 17.")).compact_context
    assert "./count" in text
    assert label not in text


@pytest.mark.parametrize("relative", ["../../core/slots.py", "./core/slots.py"])
def test_a_file_that_git_names_from_another_folder_is_listed_once(relative):
    edit = call("Edit", "Updated.", "c1", file_path="/srv/core/slots.py", old_string="20", new_string="30")
    status = call("Bash", f"\tmodified:   {relative}", "c2", command="git status")
    assert section(treat(*edit, *status, agent("Done.")).compact_context, "WHERE THINGS STAND").count("slots.py") == 1


def test_a_read_that_failed_is_told_as_a_failure():
    failed = call("Bash", "Exit code 1\ncat: core/slots.py: No such file or directory", command="cat core/slots.py")
    text = treat(*failed, agent("It has moved.")).compact_context
    assert "→ failed: cat: core/slots.py: No such file or directory" in text
    assert "- read:" not in text


def in_the_background(*afterwards):
    started = call("Bash", "Command running in background with ID: b71", "c0", command="make test")
    calls = (call(tool, result, f"c{n}", task_id="b71") for n, (tool, result) in enumerate(afterwards, 1))
    return treat(*started, *(message for made in calls for message in made), agent("So far.")).compact_context


def test_a_check_that_is_still_running_or_was_stopped_has_not_passed():
    waited = ("TaskOutput", "<status>running</status>\n<output>\nok  \tclinic/slots\t0.2s\n</output>")
    assert "make test → no result yet" in in_the_background(waited)
    assert "make test → ran" in in_the_background(waited, ("TaskStop", "Successfully stopped task: b71"))
    assert "make test → passed" in in_the_background((waited[0], waited[1].replace("running", "completed")))


@pytest.mark.parametrize(
    ("command", "output", "outcome"),
    [
        ("npm run build | head", "None of the packages has such a script", "ran"),
        ("npm run build | head", "", "passed"),
        ("npm run build | head", "(Bash completed with no output)", "passed"),
        ("npm run build | head", "> clinic build\n> tsc --noEmit", "passed"),
        ("cargo check | tail", "Finished `dev` profile in 2.1s", "passed"),
        ("npm run lint | tail", "Checked 41 files in 9ms.", "passed"),
        ("npm run build | head", "built in 2s", "passed"),
        ("npm run build", "wrote the bundle", "passed"),
    ],
)
def test_behind_a_pipe_a_check_passes_only_if_it_is_silent_or_says_so(command, output, outcome):
    assert f"{command} → {outcome}" in treat(*call("Bash", output, command=command), agent("So far.")).compact_context


def test_a_list_of_steps_or_files_that_is_cut_short_says_so():
    steps = [f"Repaint {'the whole of ' * (number % 4)}room {number}" for number in range(12)]
    plan = call("TodoWrite", "Noted.", "p", todos=[{"content": step, "status": "pending"} for step in steps])
    paths = [f"rooms/colour_of_room_{number}.py" for number in range(12)]
    edits = [message for path in paths for message in call("Write", "Written.", path, file_path=path, content="1")]
    seen = set()
    for budget in [*range(40, 400, 6), 2000]:
        lines = section(treat(*edits, *plan, agent("So far."), budget=budget).compact_context, "WHERE THINGS STAND")
        for label, items in (("- to do:", steps), ("- changed:", paths)):
            if shown := " ".join(line for line in lines.splitlines() if line.startswith(label)) + " ":
                count = sum(f"{item} " in shown or f"{item}," in shown for item in items)
                assert ("…" in shown) == (0 < count < len(items))
                seen.add((label, count == len(items), count > 0))
    assert len({kind for kind in seen if kind[2]}) == 4


def test_a_heading_in_tool_output_is_never_shown_with_nothing_under_it():
    status = "Changes to be kept:\n\tslots_and_their_lengths.txt\nUntracked files:\n\t" + "a_long_folder/" * 9 + "x.txt"
    for budget in range(40, 900, 12):
        text = treat(*OLD_TALK[:80], user("Look."), *call("Bash", status, command="./status"), budget=budget)
        assert ("Untracked files:" in text.compact_context) <= ("x.txt" in text.compact_context)


def test_the_pull_request_that_the_work_is_for_is_named():
    asked = call("Bash", "Rename the slot.\nAdd a test.", command="gh api repos/ana/clinic/pulls/412/comments")
    assert "repos/ana/clinic/pulls/412" in treat(*asked, *OLD_TALK, agent("So far."), budget=500).compact_context


def test_a_log_that_comes_alone_is_not_read_from_its_top():
    set_up = [f"preparing the {thing} for the job" for thing in ("disk", "cache", "network", "clock", "shell")]
    steps = [f"step {'x' * (number % 50)} of the {'y' * (number // 50)} build is under way" for number in range(400)]
    log = "\n".join([*set_up, *steps, "error: no such module", "exit code 1"])
    text = contextbath.treat({"toolResults": [{"name": "ci", "content": log}]}, budget=900).compact_context
    assert "no such module" in text
    assert set_up[0] not in text


def after_git(*outputs):
    calls = (call("Bash", output, f"g{number}", command="git do") for number, output in enumerate(outputs))
    text = treat(*(message for made in calls for message in made), agent("So far.")).compact_context
    return section(text, "WHERE THINGS STAND")


@pytest.mark.parametrize("said", ["Already on 'slots'", "Successfully rebased and updated refs/heads/slots."])
def test_the_branch_is_the_last_that_git_named(said):
    standing = after_git("On branch main", said)
    assert f"- branch: {said}" in standing
    assert "main" not in standing


def test_a_rebase_ends_what_was_known_of_the_remote():
    assert "up-to-date" in after_git("Everything up-to-date", "Already on 'slots'")
    assert "up-to-date" not in after_git("Everything up-to-date", "Successfully rebased and updated refs/heads/slots.")


CHOICES = ["Paint the hall", "Move the desk", "Sell the piano"]
LISTED = "\n".join(f"{number}. {choice}" for number, choice in enumerate(CHOICES, 1))
TABLED = "| # | Idea |\n|---|---|\n" + "\n".join(f"| {n} | {choice} |" for n, choice in enumerate(CHOICES, 1))


@pytest.mark.parametrize(
    ("options", "reply"), [(TABLED, "do 3"), (LISTED, "I have slept on it and talked to the whole of the staff. Do 3.")]
)
def test_a_pick_brings_its_option_from_a_table_or_after_other_words(options, reply):
    for budget in range(30, 300, 5):
        text = treat(*OLD_TALK[:60], agent(options), user(reply), budget=budget).compact_context
        assert ("do 3" in text.lower()) <= ("Sell the piano" in text)
    assert "do 3" in text.lower()


def test_a_rule_between_paragraphs_is_not_shown_for_its_own_sake():
    report = agent("\n\n---\n\n".join(f"Room {n} has a view of the {'old ' * (n % 9)}harbour." for n in range(40)))
    for budget in range(60, 300, 7):
        assert "---" not in treat(report, user("And now?"), budget=budget).compact_context


@pytest.mark.parametrize("option", ["{}. **Plan {}.** {}", "### Option {}: plan {}\n{}"])
def test_the_option_that_the_latest_request_picks_comes_with_what_it_means(option):
    details = ["it is the hall that gets painted", "it is the desk that gets moved", "it is the piano that gets sold"]
    options = [option.format(n, name, f"So {details[n - 1]}.") for n, name in enumerate(("red", "blue", "grey"), 1)]
    afterwards = [agent(f"I found that room {number} must stay locked until {number}.") for number in range(9)]
    text = treat(*OLD_TALK, agent("\n\n".join(options)), user("do 2"), *afterwards, budget=200).compact_context
    assert [detail in text for detail in details] == [False, True, False]
