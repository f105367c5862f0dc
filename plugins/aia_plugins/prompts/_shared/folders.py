"""The layout of the prompts directory, which holds roles and skills too.

Each setting has its default here as well, since the plugin that declares it may be disabled.
"""

from __future__ import annotations

from pathlib import Path

from aia import Session, prompts_dir

ROLES_PREFIX = "roles"


def prompts_folder(session: Session) -> Path:
    return session.settings.get("prompts.dir") or prompts_dir()


def roles_folder(session: Session) -> Path:
    return prompts_folder(session) / (session.settings.get("prompts.roles_prefix", ROLES_PREFIX) or "")


def skills_folder(session: Session) -> Path:
    return session.settings.get("skills.dir") or prompts_folder(session) / "skills"


def in_prompts_folder(session: Session, path: Path) -> bool:
    """Whether a file is in the prompts directory. A link that the user put there is, wherever it leads."""
    folder = prompts_folder(session)
    linked = ".." not in path.parts and path.absolute().is_relative_to(folder.absolute())
    return linked or path.resolve().is_relative_to(folder.resolve())
