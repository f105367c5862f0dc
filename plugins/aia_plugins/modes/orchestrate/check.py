"""Running the planned check on a build, and repairing what it finds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from aia import AiaError, Refused, attempt, counted, describe, fenced, schema_of, shorten, tagged

from . import prompts
from .files import tidy

if TYPE_CHECKING:
    from .build import Build

MOST_REPAIRS = 3
_SECONDS = 300
_REPORTED_LINES = 30


class Check:
    def __init__(self, build: Build, command: str) -> None:
        self._build = build
        self._turn = build.turn
        self.command = command.strip()
        self.result: Any = None
        """That of its last run."""
        self._log: list[str] = []

    @property
    def failed(self) -> bool:
        return self.result is not None and not self.result.passed

    @property
    def report(self) -> str:
        """What ran and how that ended, from AIA's own records."""
        parts = [fenced(self.command, "sh")] if self.command else []
        parts.append("\n".join(f"- {line}" for line in self._log) or "- Not run: the build stopped first.")
        if self.failed and self.result.output.strip():
            parts.append(fenced("\n".join(self.result.output.splitlines()[-_REPORTED_LINES:]), "text"))
        return "\n\n".join(parts)

    async def run(self) -> None:
        try:
            workspace = await self._permitted()
        except AiaError as error:
            self._note(f"The check was not run. {error}")
            return
        if error_of_work := (await attempt(self._run_and_repair(workspace))).error:
            self._note(f"The check stopped: {describe(error_of_work)}")

    async def _permitted(self) -> Any:
        session = self._turn.session
        if not self.command:
            raise AiaError("The plan has none.")
        if not (service := session.service("workspace")):
            raise AiaError("It needs the workspace plugin, which is not loaded.")
        workspace = service(session)
        root = self._build.directory.root
        self._turn.show(f"The check runs in {root}, and again after each of up to {MOST_REPAIRS} repairs.")
        try:
            await workspace.permit(self._turn.chief.name, self.command, root)
        except Refused as error:
            raise AiaError(f"{error} With --sandbox it runs unasked.") from error
        return workspace

    async def _run_and_repair(self, workspace: Any) -> None:
        for repairs in range(MOST_REPAIRS + 1):
            self.result = await workspace.run(self.command, self._build.directory.root, _SECONDS)
            verdict = "passed" if self.result.passed else f"FAILED ({self.result.ending})"
            self._note(f"The check {verdict}{f' after repair {repairs}' * bool(repairs)}.")
            if self.result.passed or repairs == MOST_REPAIRS or not await self._repair(repairs + 1):
                return

    async def _repair(self, number: int) -> bool:
        """Whether it changed any file."""
        build = self._build
        files = (tagged("file", each.text, path=each.path) for each in build.files if each.text is not None)
        output = self._turn.session.secrets.hide_from_model(self.result.output)
        brief = prompts.REPAIR.format(
            files="\n\n".join(files),
            inventory=tagged("files", build.inventory()),
            run=tagged("check", output, command=self.command, ending=self.result.ending),
            **build.facts,
        )
        reply = await self._turn.chief.but(tools=()).ask(brief, schema_of(prompts.REPAIRED))
        changed = []
        for file in reply["files"]:
            try:
                if build.repair(tidy(file["path"]), file["content"]):
                    changed.append(tidy(file["path"]))
            except AiaError as error:
                self._note(f"Repair {number} skipped `{shorten(file['path'])}`: {error}.")
        names = f" ({', '.join(changed)})" * bool(changed)
        self._note(
            f"Repair {number} changed {counted(len(changed), 'file')}{names}: {shorten(reply['cause'], 300)}"
        )
        return bool(changed)

    def _note(self, line: str) -> None:
        self._log.append(line)
        self._turn.show(line)
