"""Drives headless Chromium through its DevTools pipe, for the page's test and its benchmark."""

import base64
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    """One tab. `errors` gathers the exceptions that its pages did not catch."""

    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.errors: list[str] = []
        self._commands, self._replies = commands, replies
        self._unread = b""
        self._session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        self.call("Page.enable")
        self.call("Runtime.enable")

    def _wait_for(self, key: str, value: object) -> Any:
        while True:
            while b"\0" not in self._unread:
                if not (chunk := self._replies.read(1 << 20)):
                    raise RuntimeError("Chromium ended, or ran out of time")
                self._unread += chunk
            text, self._unread = self._unread.split(b"\0", 1)
            message = json.loads(text)
            if message.get("method") == "Runtime.exceptionThrown":
                self.errors.append(json.dumps(message["params"]["exceptionDetails"]))
            if message.get(key) == value:
                return message

    def call(self, method: str, **params: Any) -> Any:
        session = {} if method.startswith("SystemInfo.") else self._session
        request = {"id": 1, "method": method, "params": params, **session}
        self._commands.write(json.dumps(request).encode() + b"\0")
        reply = self._wait_for("id", 1)
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(f"{method} failed: {reply}")
        return reply["result"]

    def evaluate(self, script: str) -> Any:
        """The value of the script's last expression, once that has settled."""
        reply = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        return reply["result"].get("value")

    def set_screen(self, width: int, height: int = 800, theme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[scheme])

    def open(self, page: Path) -> None:
        """Returns when the page has been drawn."""
        self.call("Page.navigate", url=page.resolve().as_uri())
        self._wait_for("method", "Page.loadEventFired")
        self.evaluate(PAINTED)

    def screenshot(self, path: Path) -> None:
        self.evaluate(PAINTED)
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def processes(self) -> list[dict[str, Any]]:
        """Each has its `type`, `id` and `cpuTime` in seconds."""
        return list(self.call("SystemInfo.getProcessInfo")["processInfo"])


@contextmanager
def headless_browser(limit_s: int = 300) -> Iterator[Browser]:
    if CHROMIUM is None:
        raise SystemExit("Chromium is not installed")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads commands from descriptor 3, replies on 4, and ends when 3 is closed.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        command += ["timeout", str(limit_s), CHROMIUM, *FLAGS, f"--user-data-dir={profile}"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as process:
            assert process.stdin and process.stdout
            try:
                yield Browser(process.stdin, process.stdout)
            finally:
                process.stdin.close()
                process.stdout.read()
