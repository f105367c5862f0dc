"""Read-only git tools for the robots, and /diff for the user."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from aia import AiaError, Directive, Session, ToolSource, git_command, git_root, hookimpl, read_only, shorten

AIA_API = 1

_MOST_COMMITS = 200


async def _git(session: Session, *words: str, at: Path | None = None, ok: Sequence[int] = (0,)) -> str:
    """Runs at the top of the repository, so that a path in one tool's output suits the next tool."""
    if (root := git_root(Path.cwd())) is None:
        raise AiaError(f"{Path.cwd()} is not in a git repository.")
    arguments, environment = git_command(at or root, *words)
    return await session.inputs.command(arguments, env=environment, ok=ok)


def _revision(name: str) -> str:
    """An option in its place, such as --output, could write a file."""
    if name.startswith("-"):
        raise AiaError(f"'{shorten(name)}' is not a revision.")
    return name


def _limited_to(revision: str, path: str) -> list[str]:
    # The path is never left out: given exactly two words, git diff compares any two files on the machine.
    return [*([_revision(revision)] if revision else []), "--", path or "."]


async def _last_commit(session: Session) -> str:
    """Before the first commit, it is the empty tree."""
    head = await _git(session, "rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1))
    return (head or await _git(session, "hash-object", "-t", "tree", "--stdin")).strip()


@read_only
async def git_status(session: Session) -> str:
    """The current branch, and the files that are changed, staged or untracked."""
    return await _git(session, "status", "--porcelain", "--branch")


@read_only
async def git_diff(
    session: Session, revision: str = "", path: str = "", staged: bool = False, summary: bool = False
) -> str:
    """Changes to tracked files since the last commit, since a revision, or in a range such as main...HEAD.

    `staged` takes only what is staged. `summary` gives line counts for each file, and no text.
    """
    options = [*["--staged"] * staged, *["--stat=200"] * summary]
    since = revision or await _last_commit(session)
    return await _git(session, "diff", *options, *_limited_to(since, path)) or "No changes."


@read_only
async def git_log(session: Session, revision: str = "", path: str = "", count: int = 20) -> str:
    """The newest commits of a revision or range, or those that touch a path. At most 200."""
    limit = f"--max-count={max(1, min(count, _MOST_COMMITS))}"
    # Even the path "." would hide merges and empty commits.
    scope = _limited_to(revision, path)
    scope = scope if path else scope[:-1]
    return await _git(session, "log", "--format=%h %as %an%d: %s", limit, *scope)


@read_only
async def git_show(session: Session, revision: str = "HEAD") -> str:
    """A commit with its diff. Given REVISION:PATH, that file's text or that folder's listing."""
    return await _git(session, "show", _revision(revision), "--")


@read_only
async def git_blame(session: Session, path: str, first_line: int = 1, lines: int = 100) -> str:
    """The commit, author and date of each line in a part of a tracked file."""
    span = f"-L{first_line},+{lines}"
    return await _git(session, "blame", "--date=short", span, "--", path)


@read_only
async def git_grep(session: Session, pattern: str, path: str = "", revision: str = "") -> str:
    """The lines of tracked files that match an extended regular expression."""
    options = ("--line-number", "-I", "--extended-regexp", "-e", pattern)
    return await _git(session, "grep", *options, *_limited_to(revision, path), ok=(0, 1)) or "No match."


@read_only
async def git_branches(session: Session) -> str:
    """Local and remote branches, the newest first, each with its last commit."""
    return await _git(session, "branch", "--all", "--verbose", "--sort=-committerdate")


def tools(session: Session) -> list[Callable[..., object]]:
    """None outside a repository, where they would only cost tokens."""
    if git_root(Path.cwd()) is None:
        return []
    return [git_status, git_diff, git_log, git_show, git_blame, git_grep, git_branches]


def _parse(args: str) -> tuple[list[str], list[str], list[str]]:
    """The options, revisions and paths."""
    import shlex

    try:
        words = shlex.split(args)
    except ValueError as error:
        raise AiaError(f"Cannot read the arguments of /diff: {error}.") from None
    cut = words.index("--") if "--" in words else len(words)
    options: list[str] = []
    revisions: list[str] = []
    paths = words[cut + 1 :]
    for word in words[:cut]:
        if word in ("--staged", "--cached", "--stat"):
            options.append(word)
        elif word.startswith("-"):
            raise AiaError(f"/diff takes --staged and --stat, not {shorten(word)}.")
        else:
            (paths if "--" not in words and os.path.lexists(word) else revisions).append(word)
    return options, revisions, paths


async def diff(session: Session, args: str) -> str | None:
    options, revisions, paths = _parse(args)
    here, scope = Path.cwd(), ("--", *(paths or [":/"]))
    since = revisions or [await _last_commit(session)]
    changes = await _git(session, "diff", *options, *since, *scope, at=here)
    if not revisions and not {"--staged", "--cached"} & set(options):
        listing = ("ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
        if untracked := (await _git(session, *listing, *scope, at=here)).splitlines():
            session.notice(f"Untracked, and so left out: {shorten(', '.join(untracked), 200)}")
    if not changes:
        session.show("No changes.")
    return changes or None


@hookimpl
def aia_tool_sources() -> list[ToolSource]:
    return [ToolSource("git", tools)]


@hookimpl
def aia_directives() -> list[Directive]:
    help = "Send the uncommitted changes, or those since a revision"
    return [Directive("diff", help, diff, usage="[--staged] [--stat] [REVISION] [FILE...]")]
