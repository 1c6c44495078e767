"""A local server that speaks OpenAI's and Anthropic's wire formats, and misbehaves on request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ERRORS = {
    400: ("invalid_request_error", "bad_request", "The request is bad."),
    401: ("authentication_error", "invalid_api_key", "Incorrect API key: test-key-123"),
    404: ("not_found_error", "model_not_found", "No such model."),
    429: ("rate_limit_error", "rate_limit_exceeded", "Slow down."),
    500: ("api_error", "server_error", "Oops."),
}


class Server(ThreadingHTTPServer):
    """`reply` takes a prompt and gives the text, a status, or "<hang>", "<length>" or "<broken>"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reply = str.upper
        self.prompts, self.paths = [], set()
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][0]["content"]
        prompt = content if isinstance(content, str) else content[0]["text"]
        self.server.prompts.append(prompt)
        self.server.paths.add(self.path.partition("?")[0])
        reply = self.server.reply(prompt)
        if reply == "<hang>":
            self.server.closing.wait(30)
        elif isinstance(reply, int):
            kind, code, message = _ERRORS[reply]
            self._send(reply, {"type": "error", "error": {"type": kind, "code": code, "message": message}})
        else:
            shape = _anthropic if "/messages" in self.path else _openai
            self._send(200, shape(body["model"], reply, reply == "<length>"), is_broken=reply == "<broken>")

    def _send(self, status, body, is_broken=False):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if is_broken else data)

    def log_message(self, *_):
        pass


def _openai(model, text, is_cut):
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": "length" if is_cut else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": model, "choices": [choice], "usage": usage}


def _anthropic(model, text, is_cut):
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if is_cut else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
