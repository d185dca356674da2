"""The conversation with `traipse run`: one JSON object a line, on standard input and output."""

import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .adapter import Adapter, Reply, Request, finish, take

Message = dict[str, Any]


def serve(adapter: Adapter) -> None:
    """Answers `traipse run` until it is done. Whatever the system prints goes to standard error."""

    def answer(message: Message) -> Message:
        if "reset" in message:
            reply = finish(adapter, adapter.reset())
            return {"clock": adapter.clock.kind, "set": reply.set if isinstance(reply, Reply) else None}
        known = {name: value for name, value in message.items() if name in Request.__dataclass_fields__}
        return {name: value for name, value in vars(take(adapter, Request(**known))).items() if value is not None}

    try:
        converse(answer, claim_streams())
    finally:
        finish(adapter, adapter.close())


def claim_streams() -> tuple[int, int]:
    """Keeps standard input and output for the conversation, so that no other code or child process disturbs it."""
    requests, replies = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return requests, replies


def converse(answer: Callable[[Message], Message], streams: tuple[int, int]) -> None:
    encode, decode = json.JSONEncoder(allow_nan=False).encode, json.JSONDecoder().decode
    with open(streams[0], "rb") as requests, open(streams[1], "wb") as replies:
        for line in requests:
            try:
                reply = encode(answer(decode(line.decode())))
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # noqa: BLE001 - it is the reply, and `pytest.fail` raises no Exception
                reply = encode(describe(error))
            replies.write(f"{reply}\n".encode())
            replies.flush()


def describe(error: BaseException) -> Message:
    """An exception as a reply, with the part of its traceback that is the user's."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != Path(__file__).parent]
    message = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return {"error": message, "note": "".join(report.format()) if report.stack else None}
