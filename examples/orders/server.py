"""The system under test: a small REST API for orders. Usage: server.py [PORT]"""

import json
import secrets
import sys
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PRICE = 250
Json = dict[str, Any]


@dataclass
class Customer:
    orders: dict[str, Json] = field(default_factory=dict)
    keys: dict[str, Json] = field(default_factory=dict)

    def create(self, body: Json, key: str) -> tuple[int, Json]:
        if key in self.keys:
            return 200, self.keys[key]
        if not 1 <= body["quantity"] <= 10:
            return 422, {"error": "an order has 1 to 10 items"}
        order = {"id": str(uuid.uuid4()), "quantity": body["quantity"], "total": PRICE * body["quantity"]}
        self.orders[order["id"]] = self.keys[key] = order | {"status": "open"}
        return 201, self.orders[order["id"]]


sessions: dict[str, Customer] = {}


def route(method: str, path: list[str], token: str, key: str, body: Json) -> tuple[int, Json]:
    if (method, path) == ("POST", ["sessions"]):
        token = secrets.token_hex(16)
        sessions[token] = Customer()
        return 200, {"token": token}
    if token not in sessions:
        return 401, {"error": "sign in first"}
    orders = sessions[token].orders
    match method, path:
        case "DELETE", ["sessions"]:
            del sessions[token]
            return 204, {}
        case "GET", ["orders"]:
            return 200, {"orders": list(orders)}
        case "POST", ["orders"]:
            return sessions[token].create(body, key)
        case "GET", ["orders", order] if order in orders:
            return 200, orders[order]
        case ("POST", ["orders", order, "payment"]) | ("DELETE", ["orders", order]) if order in orders:
            if orders[order]["status"] == "paid":
                return 409, {"error": "the order is paid"}
            if method == "DELETE":
                del orders[order]
                return 204, {}
            orders[order]["status"] = "paid"
            return 200, orders[order]
    return 404, {"error": "not found"}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        key = self.headers.get("Idempotency-Key") or str(uuid.uuid4())
        status, reply = route(self.command, self.path.strip("/").split("/"), token, key, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"" if status == 204 else json.dumps(reply).encode())

    do_GET = do_POST = do_DELETE = answer


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Handler).serve_forever()
