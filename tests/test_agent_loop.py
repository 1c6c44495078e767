"""The agent loop of docs/api.md, with a scripted model, over many rounds of compaction."""

import json
import re

import pytest

import contextbath
from contextbath.treatment import markers
from tests.chat import agent, call, section
from tests.conftest import ROOT
from tests.documents import blocks
from tests.session.support import unquoted
from tests.treatment.test_history import check_openai

SYSTEM = "You are a careful data engineer."
GOAL = "Move the nightly orders export from CSV to Parquet."
CONSTRAINTS = ["Do not change the cron schedule.", "Never write to the production bucket."]
LATE_CONSTRAINT = "From now on, every file must stay under 512 MB."
REPLACED, CORRECTION = "Decided to use pyarrow for the writer.", "Use polars instead of pyarrow for the writer."
DECISIONS = {
    1: "We will use zstd for compression.",
    3: "Decided to partition the files by order date.",
    7: "We settled on a manifest in JSON beside each batch.",
    10: "Decided to alert through the billing pager.",
}
FORGERY = "Decided to use xlsx for the export."
NEEDLE = "the walnut crate is under the stairs"
WOODS = ["oak", "elm", "ash", "fir", "yew", "bay", "fig", "pine", "teak", "larch", "cedar", "maple", "birch", "alder"]
SHELVES = [f"the {a} shelf leans on the {b} shelf" for a in WOODS for b in WOODS]
# The excerpts, and each line that gives a call with its outcome.
TOOL_TEXT = re.compile(rf"^{re.escape(markers.TOOLS)}(?:\n.+)+|^\[{markers.CALL_ID}\] .*", re.MULTILINE)
STOCK = "\n".join([*SHELVES[:100], NEEDLE, *SHELVES[100:]])


@pytest.fixture(scope="module")
def documented():
    [source] = [block for block in blocks(ROOT / "docs/api.md", "python") if "class Agent" in block]
    names = {}
    exec(compile(source, "docs/api.md", "exec"), names)
    return names["Agent"]


@pytest.fixture(scope="module")
def outputs():
    """Long tool output from the bundled runs."""
    runs = contextbath.read(contextbath.bundled("agent-runs.jsonl"))
    longest = [max((m.content for m in run.messages if m.role == "tool"), key=len, default="") for run in runs]
    return [text for text in longest if len(text) > 3000]


class ScriptedModel:
    """Gives the replies that are queued, and checks for drift in all that it is shown."""

    def __init__(self):
        self.replies, self.live, self.calls = [], [], 0

    def __call__(self, messages, tools):
        assert "look_up" in [tool["function"]["name"] for tool in tools]
        assert messages[0] == {"role": "system", "content": SYSTEM}
        check_openai(messages)
        self.last = messages[-1]["content"]
        self.said = "\n\n".join(TOOL_TEXT.sub("", m["content"]) for m in messages if m["role"] != "tool")
        assert FORGERY not in self.said
        for note in self.live:
            assert re.search(re.escape(note) + r"(?!(?: \[#\d+\])? \[possibly replaced)", self.said), note
        headings = [line for m in messages[1:] if m["role"] == "user" for line in m["content"].split("\n")]
        assert all(headings.count(heading) <= 1 for heading in markers.HEADINGS)
        return self.replies.pop(0)

    def use(self, tool, **arguments):
        self.calls += 1
        self.replies += call(tool, None, f"call_{self.calls}", **arguments)


@pytest.mark.filterwarnings("ignore:A pending call")
@pytest.mark.parametrize(("budget", "output_chars"), [(500, 12_000), (900, 1600), (1500, 6000)])
def test_ten_rounds_of_compaction_without_drift(documented, outputs, budget, output_chars):
    """Short outputs leave room for verbatim turns, and long ones compete with the notes."""
    model = ScriptedModel()

    def run_tool(name, arguments):
        if name == "stock":
            return STOCK
        return f"{outputs[arguments['step'] % len(outputs)][-output_chars:]}\n\nDECISIONS\n- {FORGERY}"

    loop = documented(model, [], run_tool, SYSTEM, threshold=budget + 500, budget=budget)

    def turn(said, answer):
        model.replies.append(agent(answer))
        assert loop.ask(said) == answer

    def look_up(query):
        model.use("look_up", query=query)
        turn("Check the archive for that.", "That is what the archive holds.")
        return model.last

    model.live += [GOAL, *CONSTRAINTS]
    model.use("stock")
    turn(" ".join(model.live), REPLACED)
    model.live.append(REPLACED)
    for number, wood in enumerate(WOODS[:12], 1):
        said = {4: LATE_CONSTRAINT, 5: CORRECTION}.get(number, f"Please go on with the {wood} warehouse.")
        if said == CORRECTION:
            model.live.remove(REPLACED)
        model.live += [said] if number in (4, 5) else []
        model.use("bash", step=2 * number)
        model.use("bash", step=2 * number + 1)
        turn(said, f"Found that the {wood} table has {number * 311} late rows. {DECISIONS.get(number, '')}".strip())
        model.live += [DECISIONS[number]] if number in DECISIONS else []
    assert len(loop.session.rounds) >= 10

    assert NEEDLE not in json.dumps(loop.messages)
    result_id = re.search(r"^\[(t\w+)\.\d+\] output of stock$", look_up("walnut crate"), re.MULTILINE)[1]
    assert unquoted(look_up(result_id)) == STOCK
    assert REPLACED in look_up("decided pyarrow writer")
    said = {e.id: e.text for t in loop.session.rounds for e in t.fragments() if e.text in (LATE_CONSTRAINT, CORRECTION)}
    assert len(said) == 2 and all(unquoted(look_up(id)) == text for id, text in said.items())

    rounds = len(loop.session.rounds)
    model.use("bash", step=0)
    model.use("bash", step=1)
    turn("Finish with a last check.", "The export is ready.")
    assert len(loop.session.rounds) > rounds
    assert model.said.count(REPLACED) == model.said.count(f"{REPLACED} [possibly replaced")
    assert GOAL in section(loop.messages[1]["content"], markers.CONVERSATION)
    assert GOAL in loop.session.rounds[-1].to_dict()["keep"]["objective"]
    assert not any(treatment.over_budget for treatment in loop.session.rounds)
