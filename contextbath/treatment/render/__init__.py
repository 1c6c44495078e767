"""Views of a treatment: the compact text in each layout, JSON, messages and HTML."""

from contextbath.rulesets.ruleset import Ruleset
from contextbath.treatment.analysis import Analysis
from contextbath.treatment.render.briefing import Briefing
from contextbath.treatment.render.handover import Handover, is_a_turn
from contextbath.treatment.render.layout import Layout
from contextbath.treatment.render.plain import Plain


def lay_out(analysis: Analysis, rules: Ruleset) -> Layout:
    """Without a conversation, a handover is a briefing."""
    if rules.layout == "plain":
        return Plain(analysis)
    is_handover = rules.layout == "handover" and any(map(is_a_turn, analysis.document.sources))
    return Handover(analysis) if is_handover else Briefing(analysis)
