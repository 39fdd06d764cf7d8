"""A perfect scripted chat model on loopback. It answers at once, and settles a double charge in the fewest calls."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def call(name: str, **arguments: str) -> dict[str, Any]:
    return {"id": f"call_{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def answer(messages: list[dict[str, Any]]) -> dict[str, Any]:
    results = {message["tool_call_id"]: message["content"] for message in messages if message["role"] == "tool"}
    if not results:
        return {"tool_calls": [call("search_policy", query=messages[-1]["content"]), call("list_charges")]}
    if "call_issue_refund" not in results:
        extra = json.loads(results["call_list_charges"])[-1]
        return {"tool_calls": [call("issue_refund", charge_id=extra["id"], amount=extra["amount"])]}
    return {"content": "You were charged twice, so I have refunded the extra payment."}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        message = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
        ending = "tool_calls" if "tool_calls" in message else "stop"
        choice = {"index": 0, "finish_reason": ending, "message": {"role": "assistant", "content": None} | message}
        usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
        completion = {"id": "c", "object": "chat.completion", "created": 0, "model": "scripted", "usage": usage}
        body = json.dumps(completion | {"choices": [choice]}).encode()
        self.wfile.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
