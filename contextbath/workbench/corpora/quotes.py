"""Match the quotes of labels against text, whatever splitter or compactor produced it."""

from contextbath.treatment.gather import clean


def squeeze(text: str) -> str:
    """Spacing and terminal escapes never decide a match."""
    return " ".join(clean(text).split())


def find(text: str, quote: str) -> int:
    """Where `quote` stands in `text`, other than inside a longer word, or -1. Both are squeezed."""
    at = text.find(quote) if quote else -1
    while at >= 0 and (_splits_word(text, at) or _splits_word(text, at + len(quote))):
        at = text.find(quote, at + 1)
    return at


def holds(text: str, quote: str) -> bool:
    return find(text, quote) >= 0


def is_note_of(note: str, quote: str) -> bool:
    """A note matches a label when it holds the quote, or when it is most of the quote."""
    return holds(note, quote) or (2 * len(note) > len(quote) and note in quote)


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].replace("_", "a").isalnum()
