"""A view of the project that only reads: of the workspace itself, or of a commit."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

from aia import AiaError, Session, Tool, git, in_thread, shorten
from aia_plugins.workspace._shared.scratch import Scratch

from . import house_rules, is_on
from .briefing import briefing
from .changes import Change, Version, readable_diff, version_at
from .copies import Baseline, Copy, allowed_tools
from .exporting import export
from .folder import Workspace
from .text import TextFile

_PLAIN = 0o100644


@asynccontextmanager
async def open_view(session: Session, commit: str = "") -> AsyncIterator[View]:
    with ExitStack() as cleanup:
        view = View(Workspace(session, session.folder), cleanup)
        if commit:
            view.folder = cleanup.enter_context(closing(Scratch(view.root))).folder
            await in_thread(export, view.root, commit, view.folder)
        yield view


class View(Workspace):
    """The protocol of the same name, in the group's shared package, documents it."""

    def __init__(self, original: Workspace, cleanup: ExitStack) -> None:
        super().__init__(original.session, original.root)
        self._original = original
        self._cleanup = cleanup
        self._baseline: Baseline | None = None

    def tools(self) -> list[Tool]:
        return [tool for tool in allowed_tools(self) if tool.read_only]

    def reason_to_ask(self, given: str) -> str:
        path = self.locate(given)
        if self.is_copy and path.is_relative_to(self.folder):  # all of a commit is tracked
            reason = "is private" if self.is_guarded(path) else ""
        else:
            reason = super().reason_to_ask(given)
        if reason:
            raise AiaError(f"{shorten(given, 200)} {reason}, so it is not yours to read.")
        return ""

    def is_guarded(self, path: Path) -> bool:
        return super().is_guarded(path) or self._original.is_guarded(self.root / self.name_of(path))

    def private_among(self, names: Collection[str]) -> set[str]:
        guarded = {name for name in names if self.is_guarded(self.folder / name)}
        return guarded | self._original.ignored_and_untracked(names)

    def text_diff(self, name: str, old_blob: str) -> str:
        try:
            if after := version_at(self.folder / name):
                TextFile(after.data, name)
            before = None
            if old_blob:
                before = Version(
                    git(self.root, "cat-file", "blob", old_blob), after.mode if after else _PLAIN
                )
                TextFile(before.data, name)
        except AiaError:
            return ""
        diff = readable_diff([Change(self.root / name, before, after)], self.root)
        return diff or "Only its encoding or its line ends have changed."

    def instructions(self, names: Collection[str]) -> str:
        told = briefing(self._original, may_change=False)
        deeper = [rules for rules in house_rules.for_paths(self._original, names) if rules not in told]
        return "\n\n".join(deeper if is_on(self.session) else [told, *deeper])

    async def prepare_copies(self, least: int) -> int:
        if not self._original.sandboxed:
            return 0
        self._baseline = self._cleanup.enter_context(closing(Baseline(self._original)))
        return await self._baseline.fill(least, self.folder if self.is_copy else None)

    @asynccontextmanager
    async def copy(self) -> AsyncIterator[Copy]:
        assert self._baseline, "prepare_copies comes first"
        with closing(await self._baseline.copy()) as copy:
            yield copy
