"""A stand-in for the Messages API on loopback that plays back scripted tool calls.

A script maps a prompt's text to the tool calls that answer it, one call a reply, or a list of
parallel ones. Any other request gets a short text reply. Every request body is kept, so a check can see exactly what
the client would have sent to a model.
"""

from __future__ import annotations

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]


def texts_of(message: Json) -> list[str]:
    content = message["content"]
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if block.get("type") == "text"]


class ScriptedApi(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script: dict[str, list[Call]] = {}
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that exits mid-reply is ordinary here."""

    def reply_to(self, request: Json) -> list[Json]:
        """The next scripted call of the latest scripted prompt, or plain text."""
        self.requests.append(request)
        messages = request.get("messages", [])
        said = next((texts_of(message) for message in reversed(messages) if message["role"] == "user"), [])
        if "<summary>" in "".join(said[-1:]):  # a request for a summary of the conversation
            return [{"type": "text", "text": "<summary>Scripted summary of the earlier work.</summary>"}]
        tools = {tool["name"] for tool in request.get("tools", [])}
        for text in (t.strip() for m in reversed(messages) if m["role"] == "user" for t in texts_of(m)):
            calls = self.script.get(text, self.script.get(text.splitlines()[-1] if text else ""))
            if calls is None:
                continue
            if not calls or "Read" not in tools:
                break
            step = calls.pop(0)
            return [_tool_use(*call, tools) for call in (step if isinstance(step, list) else [step])]
        return [{"type": "text", "text": "Done."}]


def _tool_use(name: str, arguments: Json, tools: set[str]) -> Json:
    name = "Task" if name == "Agent" and name not in tools else name
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": name, "input": arguments}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedApi

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        self._send("application/json", "{}")

    do_HEAD = do_GET

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if not self.path.split("?")[0].endswith("/v1/messages"):
            return self._send("application/json", '{"input_tokens": 100}')
        blocks = self.server.reply_to(request)
        is_call = blocks[0]["type"] == "tool_use"
        stop = "tool_use" if is_call else "end_turn"
        message = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": request.get("model"),
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": 100, "output_tokens": 10},
        }
        if not request.get("stream"):
            return self._send("application/json", json.dumps(message | {"content": blocks, "stop_reason": stop}))
        events = [{"type": "message_start", "message": message}]
        for i, block in enumerate(blocks):
            if is_call:
                start, delta = (
                    block | {"input": {}},
                    {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
                )
            else:
                start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            events += [
                {"type": "content_block_start", "index": i, "content_block": start},
                {"type": "content_block_delta", "index": i, "delta": delta},
                {"type": "content_block_stop", "index": i},
            ]
        events += [
            {
                "type": "message_delta",
                "delta": {"stop_reason": stop, "stop_sequence": None},
                "usage": {"output_tokens": 10},
            },
            {"type": "message_stop"},
        ]
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return self._send("text/event-stream", stream)

    def _send(self, content_type: str, body: str) -> None:
        data = body.encode()
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
