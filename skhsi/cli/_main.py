"""Running a command, and reporting what goes wrong in one line."""

import gc
import importlib
import io
import re
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence

from skhsi.cli._parser import parse
from skhsi.cli._progress import showing_progress

INTERRUPTED = 130
GC_THRESHOLD = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    arguments = parse(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may be in any script.
    # As an interrupt, a scheduler's request to stop still removes the drafts.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with showing_progress(), warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_: _print_problem(
                "warning", message, arguments
            )
            # Each command loads its own dependencies, so that --help loads none.
            importlib.import_module(f"skhsi.cli._{arguments.command}").run(arguments)
    except KeyboardInterrupt:
        _print_problem("error", "Interrupted.", arguments)
        return INTERRUPTED
    except Exception as error:
        if arguments.traceback:
            raise
        notes = getattr(error, "__notes__", [])
        _print_problem("error", " ".join([_describe(error), *notes]), arguments)
        return 1
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


def run_as_program() -> int:
    """Run the command line in a process that ends with it."""
    # Most objects are those of the modules, which stay to the end. Searching them for
    # garbage, at each import and at exit, would take a tenth of a command's time.
    gc.set_threshold(GC_THRESHOLD)
    status = main()
    gc.freeze()
    return status


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        )
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error} (--traceback shows where)"


def _print_problem(kind: str, message: object, arguments: Namespace) -> None:
    """Print a message as it is, and the options for the arguments it names."""
    line = " ".join(str(message).split())
    named = dict.fromkeys(re.findall(r"\b(\w+)=", line))
    if options := [
        f"--{name.replace('_', '-')}" for name in named if name in arguments
    ]:
        line += f" (On the command line: {', '.join(options)}.)"
    print(f"skhsi: {kind}: {line}", file=sys.stderr)
