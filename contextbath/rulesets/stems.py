"""Snowball stems, by the code that names a language's folder."""

import functools
from collections.abc import Callable

import Stemmer


@functools.cache
def stemmer(language: str) -> Callable[[str], str]:
    """For words in lower case. A language that Snowball does not know keeps them whole."""
    try:
        Stemmer.Stemmer(language)
    except KeyError:
        return str

    @functools.lru_cache(maxsize=1 << 15)
    def stem(word: str) -> str:
        # Snowball's object is cheap to make, and not safe to share between threads.
        return str(Stemmer.Stemmer(language, 0).stemWord(word))

    return stem
