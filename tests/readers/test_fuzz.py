"""Every input gives requests that can be written and read again, or an `InputError`."""

import contextlib
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contextbath.cases import Case
from contextbath.errors import InputError
from contextbath.readers import read, read_text_as_requests
from contextbath.request import Request
from tests.readers.support import FIXTURES, JSON_FIXTURES, as_lines, save, values_of

pytestmark = pytest.mark.filterwarnings("ignore::contextbath.errors.InputWarning")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def places(value):
    """Every (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


PLACES = [place for path in JSON_FIXTURES for place in places(values_of(path))]
KEYS = st.sampled_from(sorted({key for _, key in PLACES if isinstance(key, str)}))
WORDS = st.sampled_from(
    sorted({parent[key] for parent, key in PLACES if isinstance(parent[key], str)} | {"", "\ud800"})
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)


def assert_read_or_refused(reader, source):
    try:
        requests = reader(source)
    except InputError as error:
        assert str(error).encode()
        return
    assert requests
    for request in requests:
        assert request.flatten().strip()
        written = json.dumps(request.to_dict(), ensure_ascii=False).encode()
        assert Request.of(json.loads(written)) == request


@pytest.mark.parametrize("path", JSON_FIXTURES, ids=lambda path: path.name)
@settings(seeded, max_examples=40)
@given(data=st.data())
def test_a_fixture_with_its_structure_changed(path, data):
    values = values_of(path)
    for _ in range(data.draw(st.integers(1, 3))):
        if not (found := list(places(values))):
            break
        parent, key = found[data.draw(st.integers(0, len(found) - 1))]
        change = data.draw(st.sampled_from(["replace", "remove", "wrap", "add"]))
        if change == "remove":
            del parent[key]
        elif change == "wrap":
            parent[key] = [parent[key]]
        else:
            parent[data.draw(KEYS) if change == "add" and isinstance(parent, dict) else key] = data.draw(JSON)
    assert_read_or_refused(read_text_as_requests, as_lines(values))


@settings(seeded, max_examples=300)
@given(path=st.sampled_from(sorted(FIXTURES.iterdir())), zipped=st.booleans(), data=st.data())
def test_a_fixture_with_its_bytes_changed(tmp_path_factory, path, zipped, data):
    content = gzip.compress(path.read_bytes(), mtime=0) if zipped else path.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.integers(start, len(content)))
    damaged = content[:start] + data.draw(st.binary(max_size=8)) + content[end:]
    assert_read_or_refused(read, save(tmp_path_factory.getbasetemp() / "damaged", damaged))


@settings(seeded, max_examples=300)
@given(st.text() | st.text('{}[]",:\\ \n0a') | st.lists(JSON, max_size=3).map(as_lines))
def test_any_text(text):
    assert_read_or_refused(read_text_as_requests, text)


@seeded
@given(st.lists(st.sampled_from(["> ", "#### ", "/ask ", "/run ", "a", "  ", "\n", "\n\n", "\ud800"]), max_size=20))
def test_any_aider_history(pieces):
    assert_read_or_refused(read_text_as_requests, "# aider chat started at\n" + "".join(pieces))


@settings(seeded, max_examples=200)
@given(st.fixed_dictionaries({"id": WORDS, "request": st.just({"goal": "a"})}, optional={"labels": JSON, "more": JSON}))
def test_any_case(raw):
    with contextlib.suppress(InputError):
        written = json.dumps(Case.of(raw).to_dict())
        assert json.dumps(Case.of(json.loads(written)).to_dict()) == written
