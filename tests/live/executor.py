"""AltWalker's own executor for Python test code, behind its HTTP protocol. Usage: executor.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from altwalker.executor import PythonExecutor

executor, loaded = PythonExecutor(import_mode="prepend"), []


def respond(method, path, query, body):
    match method, path.removeprefix("/altwalker/"):
        case "POST", "load":
            loaded.append(executor.load(body["path"]))
            return 200, {}
        case _ if not loaded:
            return 465, {"error": {"message": "nothing is loaded"}}
        case "PUT", "reset":
            return 200, {"payload": executor.reset()}
        case "GET", "hasStep":
            return 200, {"payload": {"hasStep": executor.has_step(query.get("modelName"), query["name"])}}
        case "POST", "executeStep":
            return 200, {"payload": executor.execute_step(query.get("modelName"), query["name"], **body)}
    return 404, {}


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, reply = respond(self.command, url.path, dict(parse_qsl(url.query)), body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_PUT = do_POST = answer


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
