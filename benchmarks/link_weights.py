"""Refit the built-in link weights, or score them on cases left out: python -m benchmarks.link_weights --help"""

import argparse
import dataclasses
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import contextbath
from contextbath.cases import Case
from contextbath.readers import stream_cases
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.gather import gather
from contextbath.treatment.links.features import template_of
from contextbath.treatment.links.rules import AGAINST_A_LINK
from contextbath.treatment.links.weights import HEADS, LinkWeights
from contextbath.workbench.tune.link_examples import Examples, examples_of
from contextbath.workbench.tune.link_training import FEWEST_CASES_A_WORD, features_in, learn

FOLDS = 3
BUNDLED, JOINED = "corrections/train", "joined"
# The outside corpora label only some links, so there each labelled one stands for several.
OUTSIDE = {"bookings.jsonl": 8.0, "rule-updates.jsonl": 5.0, "handovers.jsonl.gz": 1.0}
_FEWEST_FILES_A_WORD = 3
# The rules against a link match too seldom to earn a weight from 0, so the cases must talk them out of this one.
_START_OF_AN_OBJECTION = -3.0
# Set, and not fitted: the cases were written to be hard, so they hold too few of the plainest corrections.
_PLAIN_FORMS = {
    "restated=value, signal=weak": 2.0,
    "restated=opposite, signal=weak": 2.0,
    "other-cause=diagnosis of another, latest of its act=True": 5.0,
    "difference=given up, old kind=decision": 2.0,
    "afterthought=choice, signal=weak": 2.5,
    "afterthought=choice, nearest of its form=True": 0.5,
}
# So many short cases of a kind make a context that counts as long.
_CASES_JOINED = {"notes": 20, "chat": 8, "run": 5}
_LABELS = ("superseded", "contradictions", "unscored", "mustKeep")
_FIGURES = [f"{link}_{way}" for link in ("correction", "retired", "contradiction") for way in ("recall", "precision")]


class Source(NamedTuple):
    corpus: str
    file: str
    fold: int
    case: Case


Lessons = Sequence[tuple[Source, Examples]]


def sources(outside: Path) -> list[Source]:
    files = sorted(contextbath.bundled(BUNDLED).iterdir())
    cases = [(path.name, case) for path in files for case in stream_cases([path])]
    found = [Source(BUNDLED, file, at % FOLDS, case) for at, (file, case) in enumerate(cases)]
    for fold in range(FOLDS):
        found += [Source(JOINED, "", fold, case) for case in joined(case for _, case in cases[fold::FOLDS])]
    for name in OUTSIDE:
        projects: dict[str, int] = {}  # the sessions of one project stay in one fold
        for case in stream_cases([outside / name]):
            found.append(Source(name, "", projects.setdefault(case.id.partition("/")[0], len(projects)) % FOLDS, case))
    return found


def joined(cases: Iterable[Case]) -> Iterator[Case]:
    """Long contexts made of short cases. The real ones hold too few plain corrections to learn from."""
    pools: defaultdict[str, list[Case]] = defaultdict(list)
    for at, case in enumerate(cases):
        messages = case.request.to_dict().get("messages", [])
        has_calls = any(message["role"] == "tool" for message in messages)
        if messages:
            pools["run" if has_calls or at % 2 else "chat"].append(case)
        elif all(source.speaker != "agent" for source in gather(case.request, False)):  # no pasted chat
            pools["notes"].append(case)
    for kind, pool in pools.items():
        count = len(pool) // _CASES_JOINED[kind]
        for first in range(count):
            parts = [case.to_dict() for case in pool[first::count]]
            context = "\n".join(part["request"].get("context", "") for part in parts)
            messages = [message for part in parts for message in part["request"].get("messages", [])]
            labels = {name: [label for part in parts for label in part["labels"].get(name, [])] for name in _LABELS}
            request = {"messages": messages} if messages else {"context": context}
            yield Case.of({"id": f"{parts[0]['id']}+", "request": request, "labels": labels | {"complete": True}})


def examples(source: Source, rules: Ruleset) -> Examples:
    assert source.case.labels
    case = dataclasses.replace(source.case, labels=source.case.labels.model_copy(update={"complete": True}))
    return examples_of(case, rules)._replace(emphasis=OUTSIDE.get(source.corpus, 1))


def lessons_for(found: Sequence[Source], rules: Ruleset) -> list[Lessons]:
    """Those of the rule set and, if it has embeddings, those without them."""
    variants = [rules, rules.extend(off=["embeddings"])] if rules.uses("embeddings") else [rules]
    return [[(source, examples(source, variant)) for source in found] for variant in variants]


def mean(fits: Sequence[LinkWeights]) -> LinkWeights:
    """Taken over the fits with and without embeddings, it keeps `semantic` from losing what `standard` finds."""
    tables = [[getattr(fit, head) for fit in fits] for head in HEADS]
    supersedes, contradicts, partial = (
        {name: round(sum(table.get(name, 0) for table in head) / len(fits), 2) for name in set().union(*head)}
        for head in tables
    )
    return LinkWeights(supersedes, contradicts, partial, fits[0].dimensions)


def refit(lessons: Lessons) -> LinkWeights:
    return with_plain_forms(learn([taught for _, taught in lessons], *start_and_words(lessons)))


def start_and_words(lessons: Lessons) -> tuple[LinkWeights, set[str]]:
    """A word gets a weight only if several files of the bundled cases use it, whatever the outside corpora say."""
    files: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for source, taught in lessons:
        for name in features_in(taught) if source.corpus == BUNDLED else ():
            files[name][source.file] += 1
    words = {name for name, n in files.items() if len(n) >= _FEWEST_FILES_A_WORD and n.total() >= FEWEST_CASES_A_WORD}
    start = {name: _START_OF_AN_OBJECTION for name in files if template_of(name)[0] in AGAINST_A_LINK}
    return LinkWeights(start, start, {}), words


def with_plain_forms(weights: LinkWeights) -> LinkWeights:
    raised = {name: round(weights.supersedes.get(name, 0) + more, 2) for name, more in _PLAIN_FORMS.items()}
    return weights._replace(supersedes=weights.supersedes | raised)


def held_out(variants: Sequence[Lessons], rules: Ruleset) -> None:
    """Print each corpus's figures, every case scored by a fit that left it out."""
    for fold in range(FOLDS):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "weights.toml")
            fits = [refit([lesson for lesson in lessons if lesson[0].fold != fold]) for lessons in variants]
            path.write_text(mean(fits).to_toml(), encoding="utf-8")
            for corpus in (BUNDLED, *OUTSIDE):
                cases = [source.case for source, _ in variants[0] if (source.corpus, source.fold) == (corpus, fold)]
                variant = rules.extend(links={"weights": path})
                summary = contextbath.evaluate(cases, variant, tokenizer="estimate", cache=False).summary()
                print(f"fold {fold + 1}, {corpus}:", summary.filter(_FIGURES).iloc[0].round(3).to_dict(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outside", type=Path, help=f"the folder that holds {', '.join(OUTSIDE)}")
    parser.add_argument("--rules", default="standard")
    parser.add_argument("--out", type=Path, help="write the weights here; without it, print held-out figures")
    arguments = parser.parse_args()
    rules = Ruleset.load(arguments.rules)
    variants = lessons_for(sources(arguments.outside), rules)
    if arguments.out:
        arguments.out.write_text(mean([*map(refit, variants)]).to_toml(), encoding="utf-8")
    else:
        held_out(variants, rules)


if __name__ == "__main__":
    main()
