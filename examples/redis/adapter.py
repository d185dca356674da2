"""The glue: one Redis command for each input. Each parallel worker has a key of its own."""

import os

import redis

from traipse import Adapter, Reply, serve


class Key(Adapter):
    def __init__(self) -> None:
        self.server = redis.Redis("127.0.0.1", int(os.environ.get("REDIS_PORT", "6379")), decode_responses=True)
        self.key = f"traipse:example:{self.worker}"

    def reset(self) -> None:
        self.server.delete(self.key)

    def after(self) -> str:
        return "still there" if self.server.exists(self.key) else "gone"

    def get(self) -> Reply:
        return reply(self.server.get(self.key))

    def set(self, text: str) -> Reply:
        return reply(self.server.set(self.key, text))

    def delete(self) -> Reply:
        return reply(self.server.delete(self.key))

    def incrby(self, by: int) -> Reply:
        try:
            return reply(self.server.incrby(self.key, by))
        except redis.ResponseError as error:
            return Reply("error", note=str(error))

    def pexpire(self, ms: int) -> Reply:
        return reply(self.server.pexpire(self.key, ms))

    def persist(self) -> Reply:
        return reply(self.server.persist(self.key))

    def pttl(self) -> Reply:
        return reply(self.server.pttl(self.key))


def reply(value: object) -> Reply:
    return Reply("nil" if value is None else "ok", {"value": int(value) if isinstance(value, bool) else value})


if __name__ == "__main__":
    serve(Key())
