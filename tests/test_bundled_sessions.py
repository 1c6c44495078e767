"""The long sessions that the demo runs on."""

import gzip
import json
import re

import pytest

import contextbath
from contextbath.treatment.tokens import counter

SESSIONS = sorted(contextbath.bundled("sessions").glob("*.jsonl.gz"))
# The sessions' own home folder is /home/dev.
REAL_PATH = re.compile(r"/(?:home/(?!dev\b)|Users/|root\b|work/|tmp/|opt/)")

each_session = pytest.mark.parametrize("path", SESSIONS, ids=lambda path: path.name)


def log_text(path):
    return gzip.decompress(path.read_bytes()).decode("utf-8")


def test_there_are_ten_or_more():
    assert len(SESSIONS) >= 10


@each_session
@pytest.mark.filterwarnings("error")
def test_a_session_is_long_and_reads_with_no_warning(path):
    [request] = contextbath.read(path)
    assert counter("o200k_base")(request.flatten()) >= 40_000


@each_session
def test_a_session_says_that_it_is_made_up(path):
    first_record = json.loads(log_text(path).partition("\n")[0])
    assert "Made up by a model" in first_record["madeUp"]


@each_session
def test_a_session_holds_no_path_of_a_real_machine(path):
    assert REAL_PATH.findall(log_text(path)) == []
