"""Chromium, driven over a pipe by its DevTools protocol. It opens local files only."""

import base64
import json
import socket
import subprocess
from contextlib import contextmanager

_FLAGS = (
    "--headless",
    "--no-sandbox",  # CI runs as root.
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
)
_SECONDS = 60


class Browser:
    def __init__(self, connection):
        self._connection, self._unread, self._session = connection, b"", {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Network.enable")

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self._session}
        self._connection.sendall(json.dumps(request).encode() + b"\0")
        while "id" not in (reply := self._receive()):
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, width, height=800, media="screen"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setEmulatedMedia", media=media)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self._receive()

    def value(self, script):
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, script):
        """The value of `script` for each element `it` that the selector finds."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map(it => ({script}))")

    def pdf(self):
        self.call("Emulation.setEmulatedMedia", media="")
        return base64.b64decode(self.call("Page.printToPDF")["data"])

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._connection.recv(1 << 20)
            assert more, "the browser ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message


@contextmanager
def chromium(profile):
    """It reads commands from descriptor 3 and answers on 4."""
    ours, theirs = socket.socketpair()
    ours.settimeout(_SECONDS)
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&0 </dev/null', "sh", *_FLAGS]
    with theirs:
        process = subprocess.Popen([*command, f"--user-data-dir={profile}"], stdin=theirs)
    try:
        with ours:  # Closing it ends the browser.
            yield Browser(ours)
        process.wait(_SECONDS)
    finally:
        process.kill()
        process.wait()
