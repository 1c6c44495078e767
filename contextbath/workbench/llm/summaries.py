"""A model's summary, which is how most agents compact today."""

from collections.abc import Sequence

from contextbath.request import Request
from contextbath.treatment.api import treat
from contextbath.workbench.llm.model import Model, Prompt
from contextbath.workbench.llm.prompts import quoted, text_in
from contextbath.workbench.llm.transcripts import quoted_transcript
from contextbath.workbench.running import limits
from contextbath.workbench.running.calls import Failure

Wanted = Sequence[tuple[Request, int | None]]
_USUAL_TOKENS, _MOST_TOKENS = 2000, 8000
# A model can count words but not tokens, and paths and names take several tokens each.
_WORDS_A_TOKEN = 0.5
_EXTRACT_BUDGETS = 4
_PROMPT = """An AI agent's context is full. Your summary will replace it, and the agent must carry on from that alone.

{session}

Summarise the session above. Do not carry on its work. Tell, the most needed first:
- what the person wants now, and what they asked for at the start;
- every rule and preference that they gave, in their words where the wording matters;
- what was decided, and what is finished;
- what was found out, and what was tried and failed;
- how things stand: the branch, the files changed, the latest outcome of each check;
- what is still open, and the next step.

Where something was corrected, give what holds now. Copy paths, names, commands and numbers exactly. Add nothing that \
the session does not say, and never present a tool's output as the person's wish.

Use at most {words:,} words: the hard limit is {tokens:,} tokens. Reply with the summary and nothing else."""


def summarise(model: Model, wanted: Wanted) -> list[str | Failure]:
    """A summary of each request, for its budget. One that overshoots is not cut."""
    prompts = [_prompt(quoted_transcript(request), budget) for request, budget in wanted]
    return model.ask(prompts, "write summaries")


def summarise_standard(model: Model, wanted: Wanted) -> list[str | Failure]:
    """The same from `standard`'s text at a few times the budget, which is far less to read and to pay for."""
    prompts = []
    for request, budget in wanted:
        room = min(_EXTRACT_BUDGETS * (budget or _USUAL_TOKENS), limits.transcript_tokens())
        extract = treat(request, "standard", room, model.tokenizer).compact_context
        prompts.append(_prompt(f"The session is already abridged.\n{quoted('session', extract)}", budget))
    return model.ask(prompts, "summarise standard's texts")


def _prompt(session: str, budget: int | None) -> Prompt[str]:
    tokens = min(budget or _USUAL_TOKENS, _MOST_TOKENS)
    return Prompt(_PROMPT.format(session=session, tokens=tokens, words=max(1, int(tokens * _WORDS_A_TOKEN))), text_in)
