"""The candidates and features of the second question: which earlier statement or call does a turn correct?"""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from contextbath.workbench.audit.detect.signs import OPENING, PLAIN_CUES, Features, reply_to, terms_of
from contextbath.workbench.audit.detect.turns import Dialogue, Statement

# These bound the work for one turn, whatever the length of the transcript.
_LATEST, _MOST_ALIKE, _MOST_USES, _MOST_TERMS, _CONTEXT_SENTENCES = 50, 50, 40, 60, 12
# The value of a rare but telling feature. At 1, the fit's penalty would outweigh its few examples.
_RARE = 4.0


class Earlier:
    """Finds statements by the terms that they share with a turn."""

    def __init__(self, dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._uses: dict[str, list[int]] = defaultdict(list)
        for place, statement in enumerate(dialogue.statements):
            for term in statement.wording.terms:
                self._uses[term].append(place)
        self._rounds = [0]
        for turn in dialogue.turns:
            self._rounds.append(self._rounds[-1] + (turn.speaker == "person"))

    def candidates(self, at: int, new: list[Statement]) -> dict[int, Features]:
        """The places of the statements that turn `at` may correct with its sentences `new`, and their features."""
        dialogue = self._dialogue
        turn = dialogue.turns[at]
        stop = turn.span.start
        reply = reply_to(dialogue, at)
        likeness = {
            "like the new sentence": self._likeness(terms_of(new), stop),
            "like the message": self._likeness(terms_of(turn.prose[:_CONTEXT_SENTENCES]), stop),
            "like the reply": self._likeness(terms_of(reply.prose[: 2 * OPENING]) if reply else (), stop),
        }
        total: dict[int, float] = defaultdict(float)
        for scores in likeness.values():
            for place, score in scores.items():
                total[place] += score
        alike = heapq.nlargest(_MOST_ALIKE, sorted(total.items(), reverse=True), key=itemgetter(1))
        places = sorted({*range(max(0, stop - _LATEST), stop), *(place for place, _ in alike)})
        of_turn: dict[int, float] = defaultdict(float)
        for place, score in alike:
            of_turn[dialogue.statements[place].turn] += score * score
        best_turn = max(of_turn.values(), default=1)
        is_negated = any("negation" in statement.wording.cues for statement in new)
        found = {}
        for place in places:
            statement = dialogue.statements[place]
            features = self._standing(place, at)
            features |= {name: scores[place] for name, scores in likeness.items() if place in scores}
            features["neighbours alike"] = max(total.get(place - 1, 0), total.get(place + 1, 0)) / 2
            features["its turn alike"] = math.sqrt(of_turn.get(statement.turn, 0) / best_turn)
            if is_negated != ("negation" in statement.wording.cues):
                features["alike but for a negation"] = features.get("like the new sentence", 0)
            if statement.call:
                features["call alike"] = total.get(place, 0) / 2
            found[place] = features
        return found

    def _likeness(self, terms: Iterable[str], stop: int) -> dict[int, float]:
        """How much of `terms` each statement before `stop` holds, rare ones counting most. The best has 1."""
        counts = sorted((count, term) for term in terms if (count := bisect_left(self._uses.get(term, ()), stop)))
        shared: dict[int, float] = defaultdict(float)
        for count, term in counts[:_MOST_TERMS]:
            rarity = math.log(1 + stop / count) ** 2
            for place in self._uses[term][max(0, count - _MOST_USES) : count]:
                shared[place] += rarity
        statements = self._dialogue.statements
        scores = {
            place: math.sqrt(score / math.sqrt(4 + len(statements[place].wording.terms)))
            for place, score in shared.items()
        }
        best = max(scores.values(), default=1)
        return {place: (score / best) ** 2 for place, score in scores.items()}

    def _standing(self, place: int, at: int) -> Features:
        """What the statement is, and where it stands as seen from turn `at`."""
        dialogue = self._dialogue
        statement, turn = dialogue.statements[place], dialogue.turns[at]
        cues = statement.wording.cues
        rounds = self._rounds[at] - self._rounds[statement.turn + 1]
        features = {
            f"form {statement.form}": 1.0,
            f"by the {statement.speaker}": 1.0,
            "turns back": math.log(at - statement.turn),
            "statements back": math.log(turn.span.start - place) / 2,
            "requests back": math.log1p(rounds),
            "terms": math.log1p(min(len(statement.wording.terms), 15)),
        }
        if statement.call:
            features["just rejected"] = _RARE * (statement.call.id in dialogue.refused and at - statement.turn <= 2)
            features["just interrupted"] = "interruption" in turn.events and turn.span.start - place <= 2
            return features
        own = dialogue.turns[statement.turn]
        is_closing = statement.speaker == "agent" and dialogue.turns[statement.turn + 1].speaker == "person"
        return (
            features
            | {f"says {cue}": 1.0 for cue in cues}
            | {
                "in the turn before": at - statement.turn == 1,
                "in the opening request": not statement.turn,
                "in closing words": is_closing,
                "first of its turn": place == own.span.start,
                "last of its turn": place == own.span.stop - 1,
                "length of its turn": math.log(len(own.span)) / 2,
                "question": statement.is_question,
                "lead-in": statement.text.endswith(":"),
                "bold": "**" in statement.text,
                "names code": "`" in statement.text,
                "plain cues": not PLAIN_CUES.isdisjoint(cues),
            }
        )
