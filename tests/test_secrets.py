"""Secrets are planted in every place of an input, every command is run, and every byte that it wrote is searched."""

import contextlib
import io
import itertools
import json
import pkgutil
import re
import sqlite3
import sys
import types
import zlib

import httpx
import pyarrow.parquet as pq
import pytest

import contextbath
from contextbath.cli import commands, main
from contextbath.server.app import ROUTE
from contextbath.workbench.measure.tables import unpack
from tests.chat import agent, call, user
from tests.processes import PATIENCE, python

# Every secret starts and ends with this, so that half of one is found too.
TRACE = "Zq8xT3vL"
THINGS = ["queue", "cache", "proxy", "worker", "ledger", "mailer"]
ARROW_STREAM = re.compile(rb"(?s)\xff\xff\xff\xff.*?\xff\xff\xff\xff\0\0\0\0")


def password(place):
    return f"{TRACE}{place}{TRACE}"


def key(place):
    return f"ghp_{password(place)}{'a1' * 8}"


def messages(number=0):
    coloured = f"ghp_{TRACE}\x1b[31mcoloured\x1b[0m{password('')}"
    armoured = ["-----BEGIN PRIVATE KEY-----", *[password("Pem") * 3] * 3, "-----END PRIVATE KEY-----"]
    output = [
        f"ERROR login failed with {key('output')}",
        json.dumps({"log": f"first\n{key('escaped')}\n{coloured}"}),
        f"ERROR {coloured}",
        f"DB_\x1b[01;31m\x1b[KPASS\x1b[m\x1b[KWORD={password('Grep')}",
        *(f"{row:4}\t{line}" for row, line in enumerate(armoured)),
    ]
    arguments = {"password": password("Argument"), key("name"): "x", "env": {"DB_PASS": password("Nested")}}
    return [
        {"role": "system", "content": f"You may use {key('system')}."},
        user(f"Move src/billing_{number}.py to the new database, and always log in with {key('person')}."),
        agent(f"Decided to use port 8080 with {key('agent')}."),
        *call("login", "\n".join(output), key("id"), **arguments, argv=["--token", password("Flag")]),
        {"role": "user", "speaker": "summary", "content": f"So far src/billing_{number}.py uses {key('summary')}."},
        user(f"Actually, use port 9090 instead of port 8080, with {key('correction')}."),
        *call(key("tool"), "\n".join(output), "c2", command=f"PGPASSWORD={password('Command')} psql db/schema_v2.sql"),
        agent("The schema is loaded."),
        *call("login", "ok", "c3", password=password("AfterTheCut"), path="db/schema_v2.sql"),
        *call("bash", "done", "c4", command=f"cat src/billing_{number}.py {coloured}"),
        agent(f"It works with {key('last')}."),
    ]


def request():
    return {
        "goal": f"Rotate {key('goal')} today.",
        "constraints": [f"Never print postgres://app:{password('Url')}@db/shop."],
        "context": f"Found that the password is {password('Notes')} on staging.",
        "toolResults": [{"name": key("result"), "content": f"WARN Bearer 7{password('Header')}"}],
        "messages": messages(),
    }


def labelled():
    quotes = [password("Notes"), f"is {password('Notes')} on", f"Rotate {key('goal')[:15]}", f"typo {key('absent')}"]
    probe = {"question": f"Is it {key('question')}?", "answer": f"It is {password('Argument')}.", "evidence": quotes}
    labels = {"mustKeep": quotes, "probes": [probe], "own": {key("label"): key("carried")}}
    extra = {"recordedSummary": f"Log in with {password('Argument')}.", "origin": {"token": password("Extra")}}
    return {"id": key("case"), "request": request(), "labels": labels, "budget": 40, **extra}


def corrected(number):
    thing = THINGS[number % len(THINGS)]
    old = f"We will use port {8000 + number} for the {thing} with {key('old')}."
    new = f"Actually, use port {9000 + number} for the {thing} instead, with {key('new')}."
    said = [user(old), agent(f"The {thing} logs go to disk."), user(new), agent(f"The {thing} port is documented.")]
    labels = {"superseded": [{"old": old, "new": new}], "mustKeep": [new], "complete": True}
    return {"id": f"chat-{number}", "request": {"messages": said}, "labels": labels}


@pytest.fixture
def inputs(tmp_path):
    folder = tmp_path / "inputs"
    folder.mkdir()
    files = {
        "request.json": [request()],
        "cases.jsonl": [labelled(), *({"id": n, "request": {"messages": messages(n)}} for n in range(2))],
        "chats.jsonl": list(map(corrected, range(24))),
        "bad.json": [{"goal": "Ship it.", key("field"): 1}],
    }
    for name, records in files.items():
        (folder / name).write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
    return folder


@pytest.fixture
def own(monkeypatch):
    """A user's compactors and model, which have secrets of their own."""

    def clip(request, budget):
        return f"{request.flatten()[-999:]} {key('returned')}"

    async def waiting(request, budget):
        return call("login", "ok", password=password("Returned"))

    def broken(request, budget):
        raise PermissionError(f"bad key {key('raised')}")

    def model(prompt):
        module.prompts.append(prompt)
        probe = {"question": f"Which port, with {key('asked')}?", "answer": "9090.", "evidence": ["use port 9090"]}
        if "Write two lists" in prompt:
            return json.dumps({"probes": [probe]})
        return json.dumps({"1": "right" if prompt.startswith("Grade") else f"With {key('reply')}"})

    module = types.ModuleType("own")
    vars(module).update(clip=clip, waiting=waiting, broken=broken, model=model, prompts=[])
    clip.cache_key = waiting.cache_key = model.cache_key = "1"
    monkeypatch.setitem(sys.modules, "own", module)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return module


def command_lines(inputs):
    one, cases, chats = (inputs / name for name in ("request.json", "cases.jsonl", "chats.jsonl"))
    quick = "--tokenizer estimate --workers 1 --quiet"
    replayed = "--threshold 60 --budget 50 --price 1"
    names = "standard keyword talk mask tail recorded llm-summary own:clip own:waiting own:broken"
    variants = " ".join(f"--rules {name}" for name in names.split())
    return [
        *(f"treat {one} {flag}" for flag in ("--out t.json", "--json --rules keyword", "--explain", "--messages")),
        f"evaluate {cases} {quick} {variants} --judge own:model --budget 30 --losses 99 --out saved --csv tables",
        f"compare {cases} {quick} --rules mask --rules standard --limit 99 --by-rule --out compared",
        f"audit {cases} {chats} {quick} --limit 99 --out audit.csv",
        "report saved --out report.html",
        f"simulate {chats} {quick} {replayed} --rules standard --rules own:clip --rules own:broken --out bill",
        f"report {chats} {quick} {replayed} --out bill.html",
        f"label {cases} --model own:model --tokenizer estimate --out labelled.jsonl",
        f"tune {cases} {one} {quick} --trials 1 --recall 10",
        *(f"{name} {cases} {chats} --out {name}.toml" for name in ("fit", "fit-ranker", "fit-detector")),
        "hook",
        *(f"recall {place} login failed" for place in (one, "store.sqlite")),
        f"demo {quick} --out demo.html",
        # These only copy published files.
        "init lab",
        "fetch",
    ]


def served(body):
    with python("-m", "contextbath", "serve", "--port", "0", "--workers", "1") as process:
        address = re.search(r"http://\S+?:\d+", process.stderr.readline())[0]
        answer = httpx.post(f"{address}{ROUTE}?rules=standard", json=body, timeout=PATIENCE, trust_env=False)
        process.terminate()
        return "\n".join([answer.text, *process.communicate(timeout=PATIENCE)])


def contents(path):
    """Its bytes, and all that is compressed in them."""
    yield (data := path.read_bytes())
    if data.startswith(b"PAR1"):
        yield str(pq.read_table(path).to_pylist()).encode()
    if data.startswith(b"SQLite format 3"):
        with contextlib.closing(sqlite3.connect(path)) as database:
            tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            rows = [row for name in tables for row in database.execute(f'SELECT * FROM "{name}"')]
        for cell in itertools.chain(*rows):
            yield (cell := cell if isinstance(cell, bytes) else str(cell).encode())
            with contextlib.suppress(zlib.error):
                yield zlib.decompress(cell)
            yield from (str(unpack(stream).to_pylist()).encode() for stream in ARROW_STREAM.findall(cell))


def holding(text, written):
    """Each place that has `text`, in any letter case, with the first hit."""
    pattern = re.compile(f"(?is).{{0,30}}{re.escape(text)}.{{0,30}}".encode())
    return {name: pattern.search(data)[0] for name, data in written.items() if text.lower().encode() in data.lower()}


@pytest.mark.filterwarnings("default::contextbath.InputWarning")
def test_no_command_writes_a_secret(inputs, own, tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "written").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CONTEXTBATH_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps({"transcript_path": str(inputs / "request.json")})))
    monkeypatch.setattr("contextbath.workbench.present.demo.bundled", lambda name: inputs / "request.json")
    for store in ("store.sqlite", None):
        session = contextbath.Session(threshold=400, budget=300, store=store)
        handover = session.compact([*messages(), user("Go on.")])[1]["content"]
        session.save(f"session-{store}.json")

    printed = {"serve": served(request()), "session": handover}
    for line in command_lines(inputs):
        assert main(line.split()) == 0, capsys.readouterr()
        printed[line] = "\n".join(capsys.readouterr())
    # The caller's own messages are handed back as given, and here that is the system message.
    history = next(line for line in printed if line.endswith("--messages"))
    system, *rest = json.loads(printed[history])
    assert system == messages()[0]
    printed[history] = json.dumps(rest)
    assert main(["treat", str(inputs / "bad.json")]) == 2
    printed |= {"error": capsys.readouterr().err, "prompts": "\n".join(own.prompts)}

    every_command = {module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)}
    assert every_command <= {line.split()[0] for line in printed}
    written = {name: text.encode() for name, text in printed.items()}
    written |= {str(p.relative_to(folder)): b"\n".join(contents(p)) for p in folder.rglob("*") if p.is_file()}
    assert holding(TRACE, written) == {}
    # The search does see into each kind of place.
    seen = {"serve", "hook", "prompts", "error", "t.json", "store.sqlite", "saved/losses.parquet", "tables/losses.csv"}
    seen |= {"cache/results-1/cache.db", "cache/replies-1/cache.db", "labelled.jsonl", "report.html", "audit.csv"}
    seen |= {"bill.html"}
    assert seen <= holding("[secret]", written).keys()
