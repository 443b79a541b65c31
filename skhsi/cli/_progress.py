"""A line on the terminal that says what a command is doing, and for how long."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

QUIET_SECONDS = 1.0
TICK_SECONDS = 0.25

_current = "", 0.0


def begin(phase: str) -> None:
    """Say that a phase has begun. It is shown if it lasts."""
    global _current
    _current = phase, time.monotonic()


@contextmanager
def showing_progress() -> Iterator[None]:
    """Keep the line up to date, if somebody watches."""
    begin("Starting")
    with ExitStack() as stack:
        if sys.stderr.isatty():
            line = _StatusLine(sys.stderr)
            stack.enter_context(redirect_stderr(_StreamBesideStatus(sys.stderr, line)))
            stack.enter_context(redirect_stdout(_StreamBesideStatus(sys.stdout, line)))
            line.start()
            stack.callback(line.join)
            stack.callback(line.finished.set)
        yield


class _StatusLine(threading.Thread):
    def __init__(self, terminal: TextIO) -> None:
        super().__init__(daemon=True)
        self.finished, self._lock = threading.Event(), threading.Lock()
        self._terminal, self._width = terminal, 0
        # Text with no newline yet, such as a map's bar, has the line to itself.
        self._is_taken = False

    def run(self) -> None:
        while not self.finished.wait(TICK_SECONDS):
            phase, start = _current
            seconds = time.monotonic() - start
            with self._lock:
                if not self._is_taken and (seconds >= QUIET_SECONDS or self._width):
                    self._draw(f"{phase}... {seconds:.0f} s")
        with self._lock:
            self._draw("")

    def write_instead(self, stream: TextIO, text: str) -> int:
        """Erase the line, and write other text in its place."""
        with self._lock:
            self._draw("")
            if text:
                self._is_taken = not text.endswith("\n")
            count = stream.write(text)
            stream.flush()
            return count

    def _draw(self, text: str) -> None:
        if text or self._width:
            self._terminal.write(f"\r{text:<{self._width}}\r")
            self._terminal.flush()
            self._width = len(text)


class _StreamBesideStatus:
    """A stream whose text takes turns with the status line."""

    def __init__(self, stream: TextIO, line: _StatusLine) -> None:
        self._stream, self._line = stream, line

    def write(self, text: str) -> int:
        return self._line.write_instead(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
