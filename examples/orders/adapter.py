"""The glue: one HTTP request for each input. Every sign-in is a new customer, so there is nothing to reset."""

import json
import os
from http.client import HTTPConnection

from traipse import Adapter, Reply, serve


class Orders(Adapter):
    def sign_in(self) -> Reply:
        return send("POST", "/sessions")

    def sign_out(self, token: str) -> Reply:
        return send("DELETE", "/sessions", token)

    def list(self, token: str) -> Reply:
        return send("GET", "/orders", token)

    def create(self, token: str, key: str, quantity: int) -> Reply:
        return send("POST", "/orders", token, key, {"quantity": quantity})

    def get(self, token: str, id: str) -> Reply:
        return send("GET", f"/orders/{id}", token)

    def pay(self, token: str, id: str) -> Reply:
        return send("POST", f"/orders/{id}/payment", token)

    def delete(self, token: str, id: str) -> Reply:
        return send("DELETE", f"/orders/{id}", token)


def send(method: str, path: str, token: str = "", key: str = "", body: object = None) -> Reply:
    connection = HTTPConnection("127.0.0.1", int(os.environ.get("ORDERS_PORT", "8000")), timeout=10)
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key}
    connection.request(method, path, json.dumps(body) if body else None, headers)
    with connection.getresponse() as response:
        return Reply(response.status, json.loads(response.read() or "{}"), note=f"{method} {path}")


if __name__ == "__main__":
    serve(Orders())
