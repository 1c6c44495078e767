"""The real client, against a local server."""

import socket
import threading

import pytest

from contextbath import InputError, InputWarning
from contextbath.workbench.llm import client
from contextbath.workbench.llm.model import Model, Prompt
from contextbath.workbench.llm.prompts import text_in
from contextbath.workbench.running.calls import Failure
from tests.workbench.llm_server import Server

pytest.importorskip("pydantic_ai", reason="the judge extra is not installed")


@pytest.fixture
def server(monkeypatch):
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        for provider, path in (("OPENAI", "/v1"), ("ANTHROPIC", "")):
            monkeypatch.setenv(f"{provider}_BASE_URL", running.url + path)
            monkeypatch.setenv(f"{provider}_API_KEY", "test-key-123")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield running
        running.closing.set()
        running.shutdown()


@pytest.fixture(params=["openai:some-model:8b", "anthropic:some-model"])
def ask(request, server, tmp_path):
    def asked(*texts):
        return Model(request.param, cache=tmp_path).ask([Prompt(text, text_in) for text in texts], "test")

    asked.provider = request.param.partition(":")[0]
    return asked


def test_replies_come_in_order_from_the_named_server_alone_and_are_cached(ask, server, monkeypatch, capsys):
    reached, connect, look_up = set(), socket.socket.connect, socket.getaddrinfo
    monkeypatch.setattr(socket.socket, "connect", lambda self, to: reached.add(to[0]) or connect(self, to))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *a, **k: reached.add(host) or look_up(host, *a, **k))
    assert ask("a" * 40, "b" * 40, "a" * 40) == ["A" * 40, "B" * 40, "A" * 40]
    said = capsys.readouterr().err
    assert "Sending 20 tokens (estimate) in 2 call(s)" in said and f"at 127.0.0.1:{server.server_port}" in said
    assert ask("b" * 40, "c") == ["B" * 40, "C"]
    assert len(server.prompts) == 3 and reached == {"127.0.0.1"}
    assert server.paths == {"/v1/messages" if ask.provider == "anthropic" else "/v1/chat/completions"}


def test_a_passing_rate_limit_is_waited_out(ask, server):
    server.reply = lambda prompt: 429 if len(server.prompts) < 4 else "fine"
    assert ask("one") == ["fine"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (429, "rate limit"),
        (500, "500"),
        (400, "The request is bad"),
        ("<hang>", "timed out"),
        ("<length>", "cut off"),
        ("<broken>", "broke off"),
        ("", "empty"),
    ],
)
def test_a_bad_reply_is_a_failure_of_its_own_and_is_not_cached(ask, server, monkeypatch, fault, reason):
    monkeypatch.setattr(client, "RETRIES", 0)
    assert ask("good") == ["GOOD"]
    server.reply = lambda prompt: fault
    with monkeypatch.context() as patch, pytest.warns(InputWarning, match="1 of 2 calls") as caught:
        patch.setenv("CONTEXTBATH_LLM_TIMEOUT", "0.3" if fault == "<hang>" else "30")
        good, bad = ask("good", "bad")
    assert good == "GOOD" and isinstance(bad, Failure)
    assert reason in bad.reason and bad.reason in str(caught[-1].message)
    server.reply = str.upper
    assert ask("bad") == ["BAD"]


@pytest.mark.parametrize(("status", "message"), [(401, "refused the key; check .*_API_KEY"), (404, "no such model")])
def test_a_wrong_key_or_model_is_one_message(ask, server, monkeypatch, status, message):
    monkeypatch.setenv("CONTEXTBATH_LLM_CONCURRENCY", "2")
    server.reply = lambda prompt: status
    with pytest.raises(InputError, match=message) as caught:
        ask(*map(str, range(100)))
    assert len(server.prompts) <= 2 and "test-key-123" not in str(caught.value)


def test_a_server_that_is_down_is_one_message(ask, server, monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(f"{ask.provider.upper()}_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(InputError, match="cannot be reached"):
            ask("one", "two")


def test_a_missing_key_or_a_bad_address_is_named_before_any_call(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    with pytest.raises(InputError, match="set ANTHROPIC_API_KEY"):
        Model("anthropic:some-model")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.removeprefix("http://"))
    with pytest.raises(InputError, match="OPENAI_BASE_URL: expected an address"):
        Model("openai:some-model")
