"""A bucket on the tests' own S3 server, and a relay in front of it that can misbehave."""

import http.client
import socket
import threading
from collections import Counter
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from counterchain.experiments.bench.seaweed import BUCKET

_SLOW_DOWN = b"<Error><Code>SlowDown</Code></Error>"
_numbers = count()


class Prefix:
    """A place of one test's own."""

    def __init__(self, client):
        self._client, self._prefix = client, f"shared/{next(_numbers)}/"

    def url(self, name):
        return f"s3://{BUCKET}/{self._prefix}{name}"

    def put(self, name, data):
        self._client.put_object(Bucket=BUCKET, Key=self._prefix + name, Body=data)
        return self.url(name)

    def get(self, name):
        return self._client.get_object(Bucket=BUCKET, Key=self._prefix + name)["Body"].read()

    def objects(self):
        listing = self._client.list_objects_v2(Bucket=BUCKET, Prefix=self._prefix)
        return sorted(it["Key"].removeprefix(self._prefix) for it in listing.get("Contents", ()))

    def uploads(self):
        """Those that are unfinished."""
        uploads = self._client.list_multipart_uploads(Bucket=BUCKET).get("Uploads", ())
        return [it for it in uploads if it["Key"].startswith(self._prefix)]


class Request(NamedTuple):
    kind: str
    """HEAD, GET, PUT, or of an upload: begin, part, list, complete or abort."""
    path: str
    body: bytes


class Relay(ThreadingHTTPServer):
    """`fault` sees each request first. It returns None, "503", "cut request" or "cut reply"."""

    daemon_threads = True

    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = urlsplit(endpoint).netloc
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.fault = lambda request: None
        self.requests, self.faults = Counter(), Counter()
        self.carried = 0
        """The bytes of all bodies, both ways."""

    def handle_error(self, *_):
        """Clients hang up, and are killed."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _relay(self):
        relay, size = self.server, int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(size)) < size:
            return self._cut()
        request = Request(self._kind(), self.path, body)
        relay.requests[request.kind] += 1
        if fault := relay.fault(request):
            relay.faults[fault] += 1
        if fault == "503":
            return self._reply(503, [("Content-Length", len(_SLOW_DOWN))], _SLOW_DOWN)
        if fault == "cut request":
            return self._cut()
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        with closing(http.client.HTTPConnection(relay.upstream)) as upstream:
            upstream.request(self.command, self.path, body, headers)
            reply = upstream.getresponse()
            data = reply.read()
        relay.carried += len(body) + len(data)
        headers = [it for it in reply.getheaders() if it[0] != "Transfer-Encoding"]
        if reply.getheader("Content-Length") is None:
            headers.append(("Content-Length", len(data)))
        if fault != "cut reply":
            return self._reply(reply.status, headers, data)
        if data:
            self._reply(reply.status, headers, data[: len(data) // 2])
        return self._cut()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _relay

    def _kind(self):
        query = parse_qs(urlsplit(self.path).query, keep_blank_values=True)
        if "uploadId" in query:
            return {"PUT": "part", "GET": "list", "POST": "complete", "DELETE": "abort"}[
                self.command
            ]
        return "begin" if "uploads" in query else self.command

    def _reply(self, status, headers, data):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _cut(self):
        self.close_connection = True
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)


def in_turn(*faults, spare=()):
    """Each request meets these faults one after another, and then gets through."""
    seen = Counter()

    def fault(request):
        seen[key := request[:2]] += 1
        turn = (seen[key] - 1) % (len(faults) + 1)
        chosen = faults[turn] if turn < len(faults) else None
        return None if (request.kind, chosen) in spare else chosen

    return fault
