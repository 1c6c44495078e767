"""The parts of a rule set."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from contextbath.errors import unknown_name
from contextbath.rulesets.kinds import NOTE_KINDS, OUTPUT_KINDS

Share = Annotated[float, Field(ge=0, le=1)]
# Rules that are code. A rule set names those it uses, and `off` takes the same names.
OUTPUT_RULES = ("debug", "progress", "passed", "alert", "mention", "exit", "neighbourhood", "fold", "outdated")
LINK_RULES = (
    *("no-longer", "disproved", "different-values"),
    *("named-choice", "restated", "changed-instruction", "other-cause", "afterthought", "changed-slot"),
    *("learned-correction", "learned-contradiction"),
    *("declined-proposal", "only-asked", "other-scope", "addition", "embeddings"),
)
# Released rule sets may name these. They do nothing.
RETIRED_LINK_RULES = ("same-value", "confirmation")


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Rule(Table):
    """Gives `kind` to a fragment that meets every condition. `cues`, `phrases` and `pattern` are alternatives."""

    name: str = Field(min_length=1)
    kind: str
    cues: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    pattern: str = ""
    unless: tuple[str, ...] = ()
    speakers: tuple[Literal["person", "agent", "notes", "summary"], ...] = ()
    shape: Literal["question", "quantity", "courtesy", "short", "latest"] | None = None

    @property
    def reads_output(self) -> bool:
        """Tool output has no authority, so the kind decides what a rule may read."""
        return self.kind in OUTPUT_KINDS

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in NOTE_KINDS | OUTPUT_KINDS:
            raise ValueError(unknown_name("kind", kind, NOTE_KINDS | OUTPUT_KINDS))
        return kind

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if self.reads_output and (self.cues or self.unless or self.speakers or self.shape):
            raise ValueError(f"{self.kind!r} is a kind of tool output, so its rule takes only phrases and a pattern")
        if not (self.cues or self.phrases or self.pattern or self.speakers or self.shape):
            raise ValueError("the rule would match everything: give it cues, phrases, a pattern, speakers or a shape")
        return self


class Links(Table):
    rules: tuple[str, ...] = ()
    sure: Share = 1
    likely: Share = 1
    contradiction: Share = 1
    weights: str = ""
    """The link model: a built-in name or a file."""
    embeddings: str = ""
    """A hub model or a folder."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.likely > self.sure:
            raise ValueError(f"likely ({self.likely}) cannot be above sure ({self.sure})")
        return self


class Budget(Table):
    """With no budget given, the larger of `tokens` and `share` of the input. Both 0 means no limit."""

    tokens: int = Field(default=0, ge=0)
    share: Share = 0
    lists: float = Field(default=0, ge=0, le=0.15)
    """The share of the compact text that bare lists of paths and identifiers may take."""

    def default(self, before: int) -> int | None:
        return max(self.tokens, int(before * self.share), 1) if self.tokens or self.share else None


class Selection(Table):
    """Every number that steers selection and is not fitted. docs/rules.md says what each does."""

    ranker: str = ""
    """The fitted weights: `standard` or a file. With none, a fragment is worth its kind's weight a token."""

    # What each is worth, beside 1 for a sentence that a successor is certain to need.
    output: NonNegativeFloat = 0.27
    reuse: NonNegativeFloat = 0.0066
    names: NonNegativeFloat = 0.0092
    in_lines: NonNegativeFloat = 0.15
    in_records: NonNegativeFloat = 2
    least_person: NonNegativeFloat = 0.0006
    least_name: Share = 0.05
    added: NonNegativeFloat = 0.0002
    steps: Share = 0.6

    # What lowers a fragment's value.
    gap: NonNegativeFloat = 22
    overlap: Share = 0.6
    follow_up: Share = 0.1
    repeated: Share = 0.15
    commentary: PositiveInt = 25
    overtaken: Share = 0.3

    # The shares of the budget that are given out first.
    preface: Share = 0.04
    carried: Share = 0.8
    opening: Share = 0.05
    latest: Share = 0.3
    state: Share = 0.13
    errors: Share = 0.1
    last_words: Share = 0.1
    unread: Share = 0.06
    progress: Share = 0.1
    decisions: Share = 0.05
    person: Share = 0.3
    typed: PositiveInt = 4

    # What a `Session` holds on to from round to round.
    memory: NonNegativeFloat = 3
    lasting: Share = 0.4
    lasting_opening: NonNegativeInt = 8

    # How tool output is taken.
    longest_alert: Share = 0.1
    usual_alert: NonNegativeInt = 300
    reach: NonNegativeFloat = 1
    block_lines: PositiveInt = 6
    before_error: NonNegativeInt = 3
    after_error: NonNegativeInt = 20
    after_mention: NonNegativeInt = 2
    before_exit: NonNegativeInt = 120
    fold_lines: PositiveInt = 3
    fold_rows: PositiveInt = 8
    fold_statuses: PositiveInt = 6


def as_list(value: Any) -> Any:
    """People write one name where a list of names is due."""
    return [value] if isinstance(value, str) else value
