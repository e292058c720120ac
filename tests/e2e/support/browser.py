"""Headless Chromium, driven over its DevTools pipe with real mouse and key events."""

import base64
import itertools
import json
import os
import select
import shutil
import signal
import time

import pytest

FLAGS = [
    "--remote-debugging-pipe",
    # The sandbox does not start for root, as in most CI containers; only our own pages are opened.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    # A request is recorded, and fails the test, without getting anywhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
]
KEY_CODES = {"Enter": 13, "Escape": 27, "End": 35, "Home": 36, "Tab": 9}
PATIENCE = 30


class Browser:
    def __init__(self, folder):
        if not shutil.which("chromium-headless-shell"):
            pytest.skip("NOT RUN: it needs chromium-headless-shell, which Ubuntu does not have")
        its_input, self.requests = os.pipe()
        self.answers, its_output = os.pipe()
        self.pid = os.posix_spawnp(
            "chromium-headless-shell",
            ["chromium-headless-shell", *FLAGS, f"--user-data-dir={folder}/profile", "about:blank"],
            os.environ,
            setpgroup=0,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, its_input, 3),
                (os.POSIX_SPAWN_DUP2, its_output, 4),
                (os.POSIX_SPAWN_OPEN, 2, f"{folder}/chromium.log", os.O_WRONLY | os.O_CREAT, 0o600),
            ],
        )
        os.close(its_input)
        os.close(its_output)
        self.numbers = itertools.count(1)
        self.unread = b""
        self.events = []

    def close(self):
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.requests)
        os.close(self.answers)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE)[0], "Chromium does not answer"
            data = os.read(self.answers, 1 << 20)
            assert data, "Chromium has ended; see chromium.log"
            self.unread += data
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, session=None, **params):
        request = {"id": next(self.numbers), "method": method, "params": params}
        if session:
            request["sessionId"] = session
        os.write(self.requests, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != request["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]


class Tab:
    """A page, opened afresh. What reads it sees only what is rendered."""

    def __init__(self, browser, url, width=1400, height=900, scheme="light", scripts=True, scale=1):
        self.browser = browser
        self.target = browser.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = browser.call("Target.attachToTarget", targetId=self.target, flatten=True)["sessionId"]
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        assert "errorText" not in self.call("Page.navigate", url=url), url
        self.wait("location.protocol == 'file:' && document.readyState == 'complete'")

    def close(self):
        self.browser.call("Target.closeTarget", targetId=self.target)

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(f"Boolean({condition})"):
            assert time.monotonic() < deadline, f"never true: {condition}; {self.errors()}"
            time.sleep(0.02)

    def each(self, selector, expression):
        """The expression's value for each rendered `node` that the selector finds."""
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{nodes}.filter(node => node.checkVisibility()).map(node => {expression})")

    def texts(self, selector):
        return self.each(selector, "node.textContent.trim()")

    def text(self, selector):
        """The text of the first such element, once there is one."""
        self.wait(f"document.querySelector({json.dumps(selector)})?.checkVisibility()")
        return self.texts(selector)[0]

    def click(self, selector):
        self.text(selector)
        node = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(node + ".scrollIntoView({block: 'center', inline: 'center'})")
        box = self.evaluate(node + ".getBoundingClientRect().toJSON()")
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def press(self, *keys):
        for key in keys:
            typed = {"text": key} if len(key) == 1 else {"text": "\r"} if key == "Enter" else {}
            code = KEY_CODES.get(key, 0)
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, **typed)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    @property
    def url(self):
        return self.evaluate("location.href")

    def seen(self, *methods):
        self.evaluate("0")
        events = [event for event in self.browser.events if event.get("sessionId") == self.session]
        return [event["params"] for event in events if event["method"] in methods]

    def errors(self):
        """All that the console would show."""
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def requested(self):
        urls = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
