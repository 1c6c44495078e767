"""Each kind of correction, and each kind of look-alike."""

import pytest

from contextbath import Request, Ruleset, treat
from contextbath.treatment.links import why_not
from contextbath.treatment.links.rules import AGAINST_A_LINK, RULES
from contextbath.treatment.pipeline import analyse
from tests.chat import agent, call, section, user

STANDARD = Ruleset.load("standard")
BETWEEN = "The report goes out to the regional leads."
CORRECTIONS = {
    "the old choice named": ("We will use Celery for the jobs.", "Use Dramatiq for the jobs instead of Celery."),
    "a cue alone": ("Let's store the thumbnails in Postgres.", "Scratch that, go with a bucket for the thumbnails."),
    "decided again": ("We'll host the docs on Netlify.", "We'll host the docs on GitHub Pages."),
    "a value updated": ("The batch size is 500.", "The batch size is now 2000."),
    "a guess refuted": (
        "I suspect the cache causes the stale prices.",
        "The cache is not the cause of the stale prices.",
    ),
    "an instruction withdrawn": ("Never touch the lock file.", "You can touch the lock file now."),
    "an order given again": ("Set the poll interval to 30s.", "Change the poll interval to 60s."),
    "an order dropped": ("Add a spinner to the form.", "Drop the spinner."),
    "X, not Y": ("Use black for formatting.", "Use ruff for formatting, not black."),
    "the old choice named, pt": ("Vamos usar Redis na fila.", "Vamos usar RabbitMQ na fila em vez de Redis."),
    "a value updated, pt": ("O limite do lote é 500 linhas.", "Na verdade, o limite do lote agora é 800 linhas."),
}
LOOK_ALIKES = {
    "another environment": ("The pool size is 40 in production.", "The pool size is 5 in staging."),
    "another subject": ("The upload timeout is 30 seconds.", "The search timeout is 5 seconds."),
    "an addition": ("We will use Redis for sessions.", "We will also use Redis for rate limits."),
    "a declined proposal": (
        "We will use Redis for sessions.",
        "Priya suggested Memcached for sessions, but we said no.",
    ),
    "a question": ("We will use Redis for sessions.", "Should we use Memcached for sessions instead?"),
    "emphasis": (
        "The importer reads the ledger twice.",
        "The importer actually reads the ledger twice on Mondays too.",
    ),
    "other units": ("The export timeout is 2 minutes.", "The export timeout is 120 seconds."),
    "a guess confirmed": (
        "I suspect the cache causes the stale prices.",
        "Confirmed: the cache causes the stale prices.",
    ),
    "another environment, pt": (
        "O tempo limite é 30 segundos em produção.",
        "O tempo limite é 90 segundos em homologação.",
    ),
}
both = pytest.mark.parametrize("rules", ["standard", "semantic"])


def response(*notes, rules="standard", **request):
    return treat({"context": "\n".join(notes), **request}, rules).to_dict()


def pairs(found):
    return [(link["old"], link["new"]) for link in found["supersessions"]]


@both
def test_the_reference_example(example, rules):
    treatment = treat(example, rules)
    found, text = treatment.to_dict(), treatment.compact_context
    assert found["archive"]["supersededDecisions"] == ["Decided to use pyarrow for Parquet."]
    assert found["discard"]["obsoleteAssumptions"] == ["I think the CSV writer is the bottleneck."]
    assert found["contradictions"] == []
    assert "Decided to use pyarrow" not in text
    for part in ("polars", "is 30 minutes", "45 minutes in staging", "Fixed the index", "Tried streaming", "WARN"):
        assert part in text
    assert treatment.tokens_after <= 240


@both
@pytest.mark.parametrize("kind", CORRECTIONS)
def test_a_correction_is_caught(kind, rules):
    old, new = CORRECTIONS[kind]
    assert pairs(response(old, BETWEEN, new, rules=rules)) == [(old, new)]


@both
@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_a_look_alike_is_left_alone(kind, rules):
    found = response(*LOOK_ALIKES[kind], rules=rules)
    assert found["supersessions"] == found["contradictions"] == []
    assert all(note in found["compactContext"] for note in LOOK_ALIKES[kind])


@pytest.mark.parametrize("kind", [kind for kind in CORRECTIONS if kind != "a guess refuted"])
def test_a_person_corrects_in_a_conversation(kind):
    old, new = CORRECTIONS[kind]
    messages = [user("Tidy up the service."), user(old), agent("On it."), *call("bash", "ok", command="ls"), user(new)]
    assert pairs(treat({"messages": messages}).to_dict()) == [(old, new)]


@pytest.mark.parametrize(
    "new", ["actually, polars", "Actually, use polars.", "No wait, polars.", "Scratch that. Use polars."]
)
def test_a_terse_correction(new):
    messages = [user("Speed up the export."), user("Use pyarrow."), agent("Will do."), user(new)]
    assert [old for old, _ in pairs(treat({"messages": messages}).to_dict())] == ["Use pyarrow."]


def test_a_revert_leaves_the_first_choice_standing():
    notes = (
        "We will use Redis for sessions.",
        "Use signed cookies for sessions instead of Redis.",
        "Go back to Redis for sessions, since the cookies are too large.",
    )
    found = response(*notes)
    assert notes[1:] in pairs(found)
    assert notes[2] in found["compactContext"]
    assert notes[2] not in dict(pairs(found))


def test_a_note_that_partly_holds_stays_and_is_marked():
    old = "We will use Celery for the jobs, and the workers run on 4 spot instances."
    found = response(old, "Use Dramatiq for the jobs instead of Celery.")
    assert [link["certainty"] for link in found["supersessions"]] == ["likely"]
    assert f"{old} [possibly replaced by #1]" in found["compactContext"]


def test_a_declared_constraint_is_never_retired():
    found = response("Use Dramatiq for the jobs instead of Celery.", constraints=["Use Celery for the jobs."])
    assert [link["certainty"] for link in found["supersessions"]] == ["likely"]
    assert "Use Celery for the jobs." in section(found["compactContext"], "CONSTRAINTS")


@both
@pytest.mark.parametrize("old", ["Use pyarrow.", "Let's use pyarrow.", "Decided to use pyarrow for Parquet."])
def test_a_bare_afterthought_marks_the_choice_and_retires_nothing(old, rules):
    [link] = response(old, "Actually, polars.", rules=rules)["supersessions"]
    assert (link["old"], link["certainty"]) == (old, "likely")


def test_the_agent_cannot_retire_the_persons_words():
    said = "Use Celery for the jobs."
    messages = [user("Build the worker."), user(said), agent("I'll use Dramatiq for the jobs instead of Celery.")]
    assert said in treat({"messages": messages}).compact_context


def test_an_agent_turns_from_its_plan_in_a_run():
    old, new = "Decided to use Redis for the cache.", "Switching to Memcached for the cache."
    messages = [user("Speed up the page."), agent(old), *call("Bash", "ok", command="ls"), agent(new)]
    assert pairs(treat({"messages": messages}).to_dict()) == [(old, new)]


def test_an_instruction_changed_in_a_rejected_tool_call():
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, "
        "the new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
        "Use pnpm instead of yarn."
    )
    messages = [user("Add the linter."), user("Use yarn for installs."), *call("Bash", refusal, command="yarn add x")]
    assert pairs(treat({"messages": messages}).to_dict()) == [("Use yarn for installs.", "Use pnpm instead of yarn.")]


def test_narration_corrects_nothing():
    steps = [
        "The parser tests fail in 3 places.",
        "Now I will update the parser to use the new tokenizer.",
        "The lexer tests fail in 5 places.",
        "Now I will update the lexer to use the new tokenizer.",
    ]
    messages = [
        user("Port the compiler."),
        *(m for at, s in enumerate(steps) for m in (agent(s), *call("sh", "ok", f"c{at}"))),
    ]
    found = treat({"messages": messages}).to_dict()
    assert found["supersessions"] == found["contradictions"] == []


@both
def test_a_contradiction_is_flagged_and_both_notes_stay(rules):
    a, b = "The retention period is 30 days.", "The retention period is 90 days."
    found = response(a, BETWEEN, b, rules=rules)
    assert [(flag["a"], flag["b"]) for flag in found["contradictions"]] == [(a, b)]
    assert found["supersessions"] == []
    assert a in found["compactContext"]
    assert b in found["compactContext"]


def test_thresholds_decide_between_sure_likely_and_nothing():
    notes = ("Use Jest for the tests.", "Replace Jest with Vitest.")

    def certainties(**links):
        rules = Ruleset.load("standard").extend(links=links)
        return [link["certainty"] for link in response(*notes, rules=rules)["supersessions"]]

    assert certainties(sure=0.3, likely=0.3) == ["sure"]
    assert certainties(sure=1, likely=0.3) == ["likely"]
    assert certainties(sure=1, likely=1) == []


def test_a_link_and_a_near_miss_say_why():
    assert 'gives up "Celery"' in treat({"context": "\n".join(CORRECTIONS["the old choice named"])}).explain()
    near_miss = judged(*LOOK_ALIKES["other units"], relation="contradicts")
    assert near_miss.certainty == "rejected"
    assert "both give the same amount" in near_miss.why


def judged(*said, rules=STANDARD, relation="supersedes"):
    request = {"context": "\n".join(said)} if isinstance(said[0], str) else {"messages": list(said)}
    notes = analyse(Request.of(request), rules).notes
    return why_not(notes, notes[0].position, notes[-1].position, rules, relation)


MATCHES = {
    "named-choice": CORRECTIONS["the old choice named"],
    "restated": CORRECTIONS["a value updated"],
    "changed-instruction": (user("Start class names with 'a_'."), agent("Ok."), user("Begin each class with 'b_'.")),
    "other-cause": ("Maybe the proxy drops the header.", "The real cause is an expired token."),
    "afterthought": ("Use pyarrow.", "Actually, polars."),
    "changed-slot": (user("I need a table on Monday."), agent("For how many?"), user("Two of us, on Friday.")),
    "declined-proposal": LOOK_ALIKES["a declined proposal"],
    "only-asked": LOOK_ALIKES["a question"],
    "other-scope": ("The pool size is 40 in production.", "The pool size is now 5 in staging."),
    "addition": LOOK_ALIKES["an addition"],
}


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_that_is_off_no_longer_moves_the_score(rule):
    on, off = (judged(*MATCHES[rule], rules=rules) for rules in (STANDARD, STANDARD.extend(off=[rule])))
    assert on.score < off.score if rule in AGAINST_A_LINK else on.score > off.score
    assert off.rule != rule


RELEASED_RULES = [
    *("no-longer", "disproved", "different-values", "learned-correction", "learned-contradiction", "embeddings"),
    *("named-choice", "restated", "changed-instruction", "other-cause", "afterthought", "changed-slot"),
    *("declined-proposal", "only-asked", "same-value", "other-scope", "addition", "confirmation"),
]


def test_every_released_rule_can_be_listed_and_switched_off():
    rules = STANDARD.extend(links={"rules": RELEASED_RULES}, off=RELEASED_RULES)
    assert pairs(response(*CORRECTIONS["the old choice named"], rules=rules)) == []


@pytest.mark.parametrize(("rule", "notes"), [("same-value", "other units"), ("confirmation", "a guess confirmed")])
def test_a_retired_rule_is_accepted_and_does_nothing(rule, notes):
    variants = (STANDARD, STANDARD.extend(off=[rule]), STANDARD.extend(links={"rules": [*STANDARD.links.rules, rule]}))
    assert len({judged(*LOOK_ALIKES[notes], rules=rules) for rules in variants}) == 1


def test_without_the_learned_rules_only_named_forms_are_linked():
    rules = STANDARD.extend(off=["learned-correction", "learned-contradiction"])
    assert judged(*CORRECTIONS["a value updated"], rules=rules).certainty != "rejected"
    conflict = ("The retention period is 30 days.", "The retention period is 90 days.")
    assert judged(*conflict, rules=rules, relation="contradicts").why == "the rule learned-contradiction is off"


def test_a_named_rule_can_be_added_to_a_rule_set_without_weights():
    rules = Ruleset.load("keyword").extend(links={"rules": ["named-choice"]})
    assert pairs(response(*CORRECTIONS["the old choice named"], rules=rules)) == [CORRECTIONS["the old choice named"]]


def test_a_rule_against_a_link_keeps_the_earlier_note_at_any_threshold():
    rules = STANDARD.extend(links={"sure": 0, "likely": 0})
    link = judged(*LOOK_ALIKES["a declined proposal"], rules=rules)
    assert link.certainty == "likely"
    assert "may only decline a proposal" in link.why
