"""The other end of `isolated`. A job is a line of JSON and the data, and its outcome is a line of JSON."""

import inspect
import json
import os
import resource
import runpy
import signal
import sys
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

_MEMORY_MB = 1024


@cache
def _package(folder: str) -> str:
    """The name of a package for a folder's modules, made without running its `__init__.py`."""
    package = ModuleType(f"isolated_{len(sys.modules)}")
    package.__path__ = [folder]
    sys.modules[package.__name__] = package
    return package.__name__


@cache
def _load(script: str) -> dict[str, Any]:
    return runpy.run_path(script, run_name=f"{_package(os.path.dirname(script))}.__script__")


def _outcome(job: dict[str, Any], data: bytes) -> dict[str, str]:
    try:
        function = _load(job["script"])[job["function"]]
        wants_limit = "limit" in inspect.signature(function).parameters
        text = function(data, limit=job["limit"]) if wants_limit else function(data)
        return {"text": text[: job["limit"] + 1].encode(errors="replace").decode()}
    except MemoryError:
        return {"error": f"it needs more than {_MEMORY_MB:,} MB of memory"}
    except RecursionError:
        return {"error": "its parts nest too deeply"}
    except Exception as error:
        is_explained = type(error) is ValueError
        return {"error": str(error) if is_explained else f"it is broken ({type(error).__name__}: {error})"}


def _serve() -> None:
    with suppress(ValueError):  # the cap is lower already
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_MB << 20, _MEMORY_MB << 20))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    outcomes = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a parser may print
    for line in sys.stdin.buffer:
        job = json.loads(line)
        signal.setitimer(signal.ITIMER_REAL, job["seconds"])
        outcome = _outcome(job, sys.stdin.buffer.read(job["size"]))
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(outcome), file=outcomes, flush=True)


if __name__ == "__main__":
    _serve()
