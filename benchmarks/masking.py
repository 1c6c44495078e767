"""How long masking takes, against tiktoken, and how that grows on hostile text: python -m benchmarks.masking [CASES]"""

import functools
import sys

import contextbath
from benchmarks.timing import best_times
from contextbath.readers import stream_cases
from contextbath.treatment.masked import masked_request
from contextbath.treatment.redact import redact
from contextbath.treatment.tokens import counter

# Each opens a pattern, and is repeated so that the pattern starts again and again.
_HOSTILE = (
    *("token=", 'password: "', "password is a1 ", "PASSWORD=a.", "\x1b[0mpassword=a1b2 ", "\\u001b["),
    *("://a:", "eyJ", "sk-a-", "Bearer ", "curl -u ", "mysql ", "-----BEGIN PRIVATE KEY-----\n" + "\\" * 50),
)
_SIZE, _FACTOR = 20_000, 10


def main(paths: list[str]) -> None:
    requests = [case.request for case in stream_cases(paths or [str(contextbath.bundled("agent-runs.jsonl"))])]
    texts, count = [request.flatten() for request in requests], counter("o200k_base")
    encoding, masking = best_times(lambda: list(map(count, texts)), lambda: list(map(masked_request, requests)))
    print(f"{sum(map(len, texts)) / 1e6:.1f} MB: masking takes {masking / encoding:.2f} times as long as tiktoken")
    for unit in _HOSTILE:
        text = unit * (_SIZE // len(unit))
        short, long = best_times(functools.partial(redact, text), functools.partial(redact, text * _FACTOR))
        print(f"{unit[:28]!r}: {_FACTOR} times the text takes {long / short:.1f} times as long")


if __name__ == "__main__":
    main(sys.argv[1:])
