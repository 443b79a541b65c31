"""Running a command, and reporting what goes wrong in one line."""

import importlib
import io
import re
import signal
import sys
import warnings
from collections.abc import Sequence

from skhsi.cli._parser import build_parser

INTERRUPTED = 130
# The library's advice is in Python. These turn it into the command's own terms.
TRANSLATIONS = {
    r"\boverwrite=True\b": "--overwrite",
    r"Scene\(cube, nodata=\.\.\.\) or Scene\(cube, mask=\.\.\.\)": "--nodata",
    r"\blibrary\.scaled\(10_000\)": "--scale-spectra 10000 or 0.0001",
    r"as in library\[np\.isnan.*\]": "by naming the others with --select",
    r": give them, as in Scene\(cube, wavelengths=\.\.\.\)": "",
    r"(?<= )(variable|nodata|field|decimal|encoding)=": r"--\1 ",
    r"(?<= )(drop|spectra|n)_(bands|in|endmembers)=": r"--\1-\2 ",
    r" (?=[.,](?: |$))": "",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may be in any script.
    # As an interrupt, a scheduler's request to stop still removes the drafts.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_: _complain("warning", message)
            # Each command loads its own dependencies, so that --help loads none.
            importlib.import_module(f"skhsi.cli._{arguments.command}").run(arguments)
    except KeyboardInterrupt:
        _complain("error", "Interrupted.")
        return INTERRUPTED
    except Exception as error:
        if arguments.traceback:
            raise
        _complain("error", _describe(error))
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        )
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error} (--traceback shows where)"


def _complain(kind: str, message: object) -> None:
    line = " ".join(str(message).split())
    for python, option in TRANSLATIONS.items():
        line = re.sub(python, option, line)
    print(f"skhsi: {kind}: {line}", file=sys.stderr)
