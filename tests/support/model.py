"""An OpenAI-compatible server on loopback that answers from a script."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def says(content, finish_reason="stop", **message):
    """A chat completion."""
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}}


def writes(text):
    return says(json.dumps({"text": text}))


TRICKLE = "a byte at a time, for ever"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "authorization": self.headers["Authorization"]})
        answer = self.server.script[min(len(self.server.requests), len(self.server.script)) - 1]
        answer = answer(request) if callable(answer) else answer
        status, answer = answer if isinstance(answer, tuple) else (answer if isinstance(answer, int) else 200, answer)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            while answer is TRICKLE and not self.server.closing:
                self.wfile.write(b" ")
                time.sleep(0.02)
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(*script):
    """Each entry answers one request, and the last answers the rest: a body, a status, both, `TRICKLE` or a function.

    The server has `url`, the `[model]` section as `settings`, and the `requests` that it got.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.script, server.requests, server.closing = script, [], False
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = {"url": server.url, "name": "scripted"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing = True
            server.shutdown()
