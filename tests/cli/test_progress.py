import io
import sys
import time

from skhsi.cli import _progress


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        deadline = time.monotonic() + 60
        while text not in self.getvalue():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def screen(self):
        """Return the lines as they look after each carriage return has had effect."""
        lines = []
        for text in self.getvalue().split("\n"):
            line = ""
            for part in text.split("\r"):
                line = part + line[len(part) :]
            lines.append(line.rstrip())
        return lines


def watch(monkeypatch, stream):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(_progress, "TICK_SECONDS", 0.001)
    return stream


def test_phases_show_and_leave_no_trace_among_other_text(monkeypatch):
    terminal = watch(monkeypatch, Terminal())
    with _progress.showing_progress():
        _progress.begin("A phase with a long name")
        terminal.wait_for("A phase with a long name... ")
        print("a warning", file=sys.stderr)
        sys.stderr.write("\r50%")
        time.sleep(0.02)
        assert terminal.screen()[-1] == "50%"
        sys.stderr.write("\r100%\n")
        _progress.begin("Next")
        terminal.wait_for("Next... ")
        print("done")
    assert terminal.screen() == ["a warning", "100%", "done", ""]
    assert sys.stderr is terminal


def test_a_log_file_gets_no_progress(monkeypatch):
    log = watch(monkeypatch, io.StringIO())
    with _progress.showing_progress():
        time.sleep(0.02)
    assert not log.getvalue()
