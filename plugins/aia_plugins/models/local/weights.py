"""Loads a model's weights, as published or from an 8-bit copy that is made once and kept in the cache.

The engine multiplies unquantized weights on one core while it writes, and 8-bit ones on all of them.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mistralrs

from aia import cache_dir

RECIPE = 2
"""Raise it when copies are made in another way, so that older ones are replaced."""
WEIGHTS = (".safetensors", ".index.json", ".bin", ".pt", ".pth")
TEXT_FILES = (".json", ".jinja", ".model", ".txt")


def as_published(folder: Path) -> Any:
    return _runner(folder)


def is_quantized(folder: Path) -> bool:
    return bool(json.loads((folder / "config.json").read_bytes()).get("quantization_config"))


def in_8_bits(folder: Path, on_quantizing: Callable[[], None]) -> Any:
    """A runner of the folder's copy. A copy that is stale is replaced, and one that fails is removed."""
    home = cache_dir() / "local" / _digest(folder)
    copy = home / _stamp(folder)
    home.parent.mkdir(parents=True, exist_ok=True)
    with home.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not copy.exists():
                on_quantizing()
                shutil.rmtree(home, ignore_errors=True)
                _quantize(folder, home / "draft")
                (home / "draft").rename(copy)
            shards = sorted(map(str, copy.glob("*.uqff")))
            return _runner(copy, dtype=mistralrs.ModelDType.F32, from_uqff=shards)
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise


def _quantize(folder: Path, target: Path) -> None:
    target.mkdir(parents=True)
    _runner(folder, "Q8_0", dtype=mistralrs.ModelDType.F32, write_uqff=str(target / "model.uqff"))
    _copy_text_files(folder, target)


def _copy_text_files(source: Path, target: Path) -> None:
    """Copies the configuration, the tokenizer and the chat template."""
    for file in source.iterdir():
        if file.name.endswith(TEXT_FILES) and not file.name.endswith(WEIGHTS):
            shutil.copyfile(file, target / file.name)


def _runner(folder: Path, quantization: str | None = None, **options: Any) -> Any:
    weights: Any = mistralrs.Which.Plain(model_id=str(folder), **options)
    return mistralrs.Runner(weights, token_source="none", in_situ_quant=quantization)


def _stamp(folder: Path) -> str:
    """A name that changes with the model's files and with the engine, whose format the copy has."""
    files = [file for file in sorted(folder.iterdir()) if file.name.endswith(WEIGHTS + TEXT_FILES)]
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return _digest([RECIPE, version("mistralrs"), stamps])


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
