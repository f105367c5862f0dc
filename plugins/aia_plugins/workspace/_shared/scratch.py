"""Temporary folders that hold copies, and filling them."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aia import AiaError, process_group, shorten

# A test may have left a folder that nobody can write, as Go's module cache is.
_JANITOR = 'read -r line; rm -rf -- "$1" || { chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }'
_UNREADABLE = ("Permission denied", "No such file or directory")
_ELSEWHERE = "Set TMPDIR to a folder with more room."


class Scratch:
    """A private folder. Another process deletes it once it is closed, or AIA is killed, so nobody waits."""

    def __init__(self, workspace: Path) -> None:
        if Path(tempfile.gettempdir()).resolve().is_relative_to(workspace):
            raise AiaError("The temporary folder is inside the workspace. Set TMPDIR to one outside it.")
        # A program that a command left in the workspace must not be run out here.
        folders = (Path(each) for each in os.get_exec_path() if os.path.isabs(each))
        outside = (str(each) for each in folders if not each.resolve().is_relative_to(workspace))
        self._environment = {"PATH": os.pathsep.join(outside), "LC_ALL": "C"}
        try:
            private = Path(tempfile.mkdtemp(prefix="aia-copy-")).resolve()
            self.folder = private / "files"
            self.folder.mkdir()
            self._janitor = subprocess.Popen(
                ["/bin/sh", "-c", _JANITOR, "janitor", private],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            raise AiaError(f"Cannot make a temporary folder: {error.strerror}.") from None

    def close(self) -> None:
        if self._janitor.stdin and not self._janitor.stdin.closed:
            self._janitor.stdin.close()
            threading.Thread(target=self._janitor.wait, daemon=True).start()

    async def check_room(self, source: Path, names: Iterable[str], count: int) -> int:
        """How many copies of these entries the disk can take. Raises if that is under `count`."""
        if os.statvfs(self.folder).f_flag & getattr(os, "ST_NOEXEC", 0):
            raise AiaError(
                f"No program can run from a copy in {tempfile.gettempdir()}. Set TMPDIR to another."
            )
        sizes, _ = await self._run(["du", "-sk", "--"], source, names)
        size = 1024 * sum(int(line.partition(b"\t")[0]) for line in sizes.split(b"\n") if line[:1].isdigit())
        free = shutil.disk_usage(self.folder).free
        if size * count > free:
            raise AiaError(
                f"{count} copies of the workspace need {size * count / 2**20:,.0f} MB, and "
                f"{tempfile.gettempdir()} has {free / 2**20:,.0f} MB free. {_ELSEWHERE}"
            )
        return free // max(size, 1)

    async def fill(self, source: Path, names: Iterable[str]) -> list[str]:
        """Copies these entries with their times, which build tools go by. Returns what could not be read."""
        copy = ["cp", "-a", "--reflink=auto", "--parents", "-t", str(self.folder), "--"]
        _, errors = await self._run(copy, source, names)
        complaints = errors.decode(errors="replace").splitlines()
        for line in complaints:
            if not (line.startswith("cp: cannot") and line.endswith(_UNREADABLE)):
                advice = _ELSEWHERE if "space" in line or "quota" in line else ""
                raise AiaError(f"Cannot copy the workspace: {shorten(line, 300)}. {advice}".strip())
        return complaints

    async def _run(self, command: list[str], folder: Path, names: Iterable[str]) -> tuple[bytes, bytes]:
        """What a command prints to each stream, given the names as its last arguments."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options: dict[str, Any] = {"cwd": folder, "env": self._environment, **pipes}
        async with process_group(["xargs", "-0r", *command], "xargs", **options) as process:
            return await process.communicate(os.fsencode("".join(f"{name}\0" for name in names)))
