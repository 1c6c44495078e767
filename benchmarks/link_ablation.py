"""What each group of link features earns on cases left out: python -m benchmarks.link_ablation --help"""

import argparse
import copy
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.link_weights import BUNDLED, FOLDS, OUTSIDE, Lessons, examples, sources, start_and_words
from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.links.features import NOTE, PAIR, Template, template_of
from contextbath.workbench.tune.link_training import Array, Choices, common_features

GROUPS: dict[str, Collection[Template]] = {
    "one note": [(f"{side} {name}",) for side in ("old", "new") for (name,) in NOTE],
    **PAIR,
}
_CORPORA = (BUNDLED, *OUTSIDE)


class Fold(NamedTuple):
    fitted_on: Choices
    weights: Array
    left_out: dict[str, Choices]


def folds(lessons: Lessons) -> Iterator[Fold]:
    for fold in range(FOLDS):
        own = [lesson for lesson in lessons if lesson[0].fold != fold]
        taught, (start, words) = [taught for _, taught in own], start_and_words(own)
        names = common_features(taught, words)
        rest = [(source.corpus, case) for source, case in lessons if source.fold == fold]
        left_out = {corpus: Choices([case for of, case in rest if of == corpus], names, start) for corpus in _CORPORA}
        choices = Choices(taught, names, start)
        yield Fold(choices, choices.solve(), left_out)


def without(fold: Fold, templates: Collection[Template]) -> Fold:
    """Fitted again, so that other features can make up for the loss."""
    kept = np.array([template_of(name) not in templates for name in fold.fitted_on.names], dtype=float)
    choices = copy.copy(fold.fitted_on)
    choices.features, choices.start = choices.features @ sparse.diags(kept), choices.start * kept[:, None]
    return fold._replace(weights=choices.solve(fold.weights * kept[:, None]))


def losses(fits: Collection[Fold]) -> Array:
    return np.array([sum(fit.left_out[corpus].loss(fit.weights)[0] for fit in fits) for corpus in _CORPORA])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outside", type=Path, help=f"the folder that holds {', '.join(OUTSIDE)}")
    parser.add_argument("--rules", default="standard")
    arguments = parser.parse_args()
    rules = Ruleset.load(arguments.rules)
    fits = list(folds([(source, examples(source, rules)) for source in sources(arguments.outside)]))
    whole = losses(fits)
    print(f"Rise of the held-out log loss without a group, in %, on {', '.join(_CORPORA)}")
    for group, templates in GROUPS.items():
        rises = 100 * (losses([without(fit, set(templates)) for fit in fits]) / whole - 1)
        print(f"{group:20}", *(f"{rise:+6.1f}" for rise in rises), flush=True)


if __name__ == "__main__":
    main()
