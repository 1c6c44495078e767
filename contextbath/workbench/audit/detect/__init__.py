"""Detect the corrections in a conversation: candidates, features, and a fitted model for each question."""

from contextbath.workbench.audit.detect.finding import Offer, Suspect, find_corrections
from contextbath.workbench.audit.detect.weights import load_weights

__all__ = ["Offer", "Suspect", "find_corrections", "load_weights"]
