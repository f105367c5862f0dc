"""Running the planned check on a build, repairing what it finds, and having the repairs reviewed."""

from __future__ import annotations

from difflib import unified_diff
from typing import TYPE_CHECKING

from aia import (
    AiaError,
    CommandResult,
    Refused,
    Workspace,
    Workspaces,
    attempt,
    counted,
    describe,
    fenced,
    schema_of,
    shorten,
    tagged,
)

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
        self.result: CommandResult | None = None
        """That of its last run."""
        self.flag = ""
        """Why the reviewer doubts the repairs that made it pass."""
        self._unrepaired: dict[str, str] = {}
        self._log: list[str] = []

    @property
    def failed(self) -> bool:
        return bool(self.flag or (self.result and not self.result.passed))

    @property
    def report(self) -> str:
        """What ran and how that ended, from AIA's own records."""
        parts = [fenced(self.command, "sh")] if self.command else []
        parts.append("\n".join(f"- {line}" for line in self._log) or "- Not run: the build stopped first.")
        if self.flag:
            parts.append(fenced(self._repairs_diff(), "diff"))
        elif self.result and self.failed and self.result.output.strip():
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

    async def _permitted(self) -> Workspace:
        session = self._turn.session
        if not self.command:
            raise AiaError("The plan has none.")
        if not (service := session.service(Workspaces)):
            raise AiaError("It needs the workspace plugin, which is not loaded.")
        workspace = service(session)
        root = self._build.root
        self._turn.show(f"The check runs in {root}, and again after each of up to {MOST_REPAIRS} repairs.")
        try:
            await workspace.permit(self._turn.chief.name, self.command, root)
        except Refused as error:
            raise AiaError(f"{error} With --sandbox it runs unasked.") from error
        return workspace

    async def _run_and_repair(self, workspace: Workspace) -> None:
        self._unrepaired = self._build.texts
        first = result = await self._run_once(workspace, "")
        for number in range(1, MOST_REPAIRS + 1):
            if not self.failed or not await self._repair(number, result):
                return
            result = await self._run_once(workspace, f" after repair {number}")
            if result.passed:
                await self._review(workspace, first)

    async def _run_once(self, workspace: Workspace, when: str) -> CommandResult:
        self.flag = ""
        self.result = await workspace.run(self.command, self._build.root, _SECONDS, self._build.texts)
        verdict = "passed" if self.result.passed else f"FAILED ({self.result.ending})"
        self._note(f"The check {verdict}{when}.")
        return self.result

    async def _review(self, workspace: Workspace, first: CommandResult) -> None:
        """The reviewer reads all the repairs as one change, so that none hides behind a later one."""
        task = prompts.REPAIR_TASK.format(files=_quoted(self._unrepaired), **self._build.facts)
        reviewer = self._build.robot("Reviewer")
        try:
            self.flag = await workspace.review(reviewer, task, self.command, first, self._repairs_diff())
        except AiaError as error:
            self._note(f"The repairs are unreviewed, since the review failed: {describe(error)}")
        if self.flag:
            self._note(f"The reviewer FLAGGED the repairs, so that pass does not count. {self.flag}")

    def _repairs_diff(self) -> str:
        lines: list[str] = []
        for path, text in self._build.texts.items():
            before = self._unrepaired.get(path, "").splitlines()
            lines += unified_diff(before, text.splitlines(), f"a/{path}", f"b/{path}", lineterm="")
        return "\n".join(lines)

    async def _repair(self, number: int, result: CommandResult) -> bool:
        """Whether it changed any file."""
        build = self._build
        output = self._turn.session.secrets.hide_from_model(result.output)
        run = tagged("check", output, command=self.command, ending=result.ending)
        if self.flag:
            run += prompts.FLAGGED.format(flag=self.flag, diff=tagged("diff", self._repairs_diff()))
        inventory = tagged("files", build.inventory())
        brief = prompts.REPAIR.format(files=_quoted(build.texts), inventory=inventory, run=run, **build.facts)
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


def _quoted(texts: dict[str, str]) -> str:
    return "\n\n".join(tagged("file", text, path=path) for path, text in texts.items())
