"""Roles and skills: Markdown files that become part of a robot's system prompt."""

from __future__ import annotations

import os
from pathlib import Path

from aia import (
    Action,
    AiaError,
    Directive,
    Event,
    Library,
    Listener,
    Member,
    Roles,
    Service,
    Session,
    SessionStarted,
    Setting,
    TemplateHelper,
    anchored,
    hookimpl,
)
from aia_plugins.prompts._shared.folders import ROLES_PREFIX, skills_folder


class RolesAndSkills:
    async def skill(self, session: Session, name: str) -> str:
        """A skill's text. It is found by id and never by path, since a model may have chosen the name."""
        from . import skills

        return skills.text(session, name, by_path=False)

    def roles(self, session: Session, member: Member) -> list[str]:
        return list(dict.fromkeys(filter(None, (session.settings["prompts.role"], member.role))))

    def skills_folder(self, session: Session) -> Path:
        return skills_folder(session)

    async def instructions(self, session: Session, member: Member) -> str:
        parts = [await _role(session, name) for name in self.roles(session, member)]
        parts += [_skill(session, str(name)) for name in session.settings["prompts.skills"]]
        return "\n\n".join(dict.fromkeys(filter(None, parts)))


def _all_anchored(names: list[object], folder: Path | None = None) -> list[str]:
    return [anchored(str(name), folder) for name in names]


async def _role(session: Session, name: str) -> str:
    from . import roles

    return await roles.text(session, name)


def _skill(session: Session, name: str) -> str:
    from . import skills

    return skills.text(session, name, by_path=True)


def check(session: Session, _: SessionStarted) -> None:
    """Raises for a missing role or skill, before any robot sends anything."""
    named = [session.settings["prompts.role"], *(model.get("role") for model in session.settings["models"])]
    for name in filter(None, named):
        from . import roles

        roles.find(session, name)
    for name in session.settings["prompts.skills"]:
        _skill(session, str(name))


def forget_edited(session: Session, _: Event) -> None:
    """A server runs for days, so each of its requests gets the files as they are now."""
    from .texts import texts_of

    texts_of(session).forget_edited()


def add_skill(session: Session, name: str) -> str:
    if not name:
        raise AiaError("Usage: /skill NAME. /skills lists them.")
    return _skill(session, name)


def skill_helper(session: Session, folder: Path, name: object = "") -> str:
    return _skill(session, anchored(str(name), folder))


def role_ids(session: Session) -> list[str]:
    from . import roles

    return list(roles.files(session))


def skill_ids(session: Session) -> list[str]:
    from . import skills

    return list(skills.files(session))


def list_roles(session: Session, _: str) -> str:
    from . import roles

    return roles.listing(session)


def list_skills(session: Session, terms: str) -> str:
    from . import skills

    return skills.listing(session, terms)


@hookimpl
def aia_services() -> list[Service]:
    return [Service(Library, RolesAndSkills()), Service(Roles, RolesAndSkills())]


@hookimpl
def aia_listeners() -> list[Listener]:
    return [Listener(SessionStarted, check), Listener("server.asked", forget_edited)]


@hookimpl
def aia_directives() -> list[Directive]:
    return [
        Directive("skill", "Add a skill to the conversation", add_skill, usage="NAME", complete=skill_ids),
        Directive(
            "skills",
            "List the skills that match every TERM and no -TERM",
            lambda session, terms: session.show(list_skills(session, terms)),
            usage="[TERMS]",
        ),
    ]


@hookimpl
def aia_template_helpers() -> list[TemplateHelper]:
    return [TemplateHelper("skill", "A skill's text", skill_helper)]


@hookimpl
def aia_options() -> list[Setting | Action]:
    return [
        Setting(
            "prompts.role",
            str,
            None,
            "A role for every robot: its id, or a file's path",
            ("-r", "--role"),
            metavar="ID",
            complete=role_ids,
            saved=True,
            for_saving=lambda name: name and anchored(name),
            in_folder=anchored,
            instructs=True,
        ),
        Setting(
            "prompts.roles_prefix", str, ROLES_PREFIX, "The folder of roles, within the prompts directory"
        ),
        Setting(
            "prompts.skills",
            list,
            [],
            "Skills for every robot, by id or path, with commas between several",
            ("-s", "--skill", "--skills"),
            metavar="IDS",
            complete=skill_ids,
            saved=True,
            for_saving=_all_anchored,
            in_folder=_all_anchored,
            instructs=True,
        ),
        Setting(
            "skills.dir",
            Path,
            None,
            "Where skills are, if not in `skills` within the prompts directory",
            ("--skills-dir",),
            metavar="DIR",
            saved=True,
            for_saving=lambda path: path and os.path.abspath(path),
        ),
        Action(("--list-roles",), "List the roles", list_roles),
        Action(("--list-skills",), "List the skills, or those that match TERMS", list_skills, "[TERMS]"),
    ]
