"""Work that needs PyTorch happens in a child process, so that the caller stays small.

Settings go as JSON on standard input. Progress comes through standard error, and an error's text on standard output.
"""

import importlib.util
import logging
import signal
import subprocess
import sys
from collections.abc import Callable

from tagwell.core.errors import TagwellError
from tagwell.core.resources import release_freed_memory
from tagwell.core.settings import Settings


def has_pytorch() -> bool:
    return importlib.util.find_spec("torch") is not None


def child_command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]  # -P keeps the user's current folder from being imported


def run_child(module: str, settings: Settings, *arguments: str) -> None:
    command = child_command(module, *arguments)
    child = subprocess.run(command, input=settings.model_dump_json().encode(), stdout=subprocess.PIPE)
    if child.returncode:
        raise TagwellError(
            child.stdout.decode().strip()
            or f"Preparing the model stopped with status {child.returncode}. It needs PyTorch and about 2.5 GB of "
            "memory. Run `tagwell prepare` again, or run it on a larger machine and copy TAGWELL_CACHE from there."
        )


def child_main(work: Callable[..., None]) -> None:
    """Calls `work` with the settings and the arguments, and exits."""
    release_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tagwell").setLevel(logging.INFO)
    settings = Settings.model_validate_json(sys.stdin.buffer.readline())
    try:
        work(settings, *sys.argv[1:])
    except TagwellError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
    except OSError as error:
        advice = "Set TAGWELL_CACHE to a folder that is writable and has 1 GB free."
        sys.stdout.buffer.write(f"Could not write to {settings.cache}: {error.strerror}. {advice}".encode())
    else:
        sys.exit(0)
    sys.exit(1)
