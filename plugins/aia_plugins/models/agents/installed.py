"""Which agents this machine has, and whether one may be used."""

from __future__ import annotations

import os

from aia import AiaError, Model, ProviderError, Session, columns, did_you_mean

from .recipes import Recipe, recipes


def search_path() -> str:
    """PATH without its relative folders, which would lead into the user's project."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))


def _program(recipe: Recipe) -> str | None:
    import shutil

    return shutil.which(recipe.command[0], path=search_path())


def _remedy(recipe: Recipe) -> str:
    return f"npm install -g {recipe.package}" if recipe.package else "mend its command in the config file"


def program_of(recipe: Recipe, name: str) -> str:
    if program := _program(recipe):
        return program
    raise ProviderError(f"{name} needs {recipe.command[0]}, which is not installed: {_remedy(recipe)}")


def recipe_of(session: Session, model: Model) -> Recipe:
    name = model.id.partition("/")[0]
    known = recipes(session)
    if name not in known:
        hint = did_you_mean(name, known) or " See --list-providers."
        raise AiaError(f"There is no agent '{name}'.{hint}")
    return known[name]


async def check(session: Session, model: Model) -> None:
    recipe = recipe_of(session, model)
    # A server's and a batch's children save nothing themselves, whatever the user has chosen.
    if recipe.keeps_chats and not session.root.settings["flags.save"]:
        raise AiaError(f"{model.name} keeps its own copy of a chat, so it cannot be used with --no-save.")
    if len(session.settings["models"]) == 1:  # in a crew it fails alone, when it is asked
        program_of(recipe, model.name)


def listing(session: Session) -> str:
    rows = [
        (f"agent/{name}", _program(recipe) or f"not installed: {_remedy(recipe)}")
        for name, recipe in recipes(session).items()
    ]
    return f"Coding agents:\n{columns(rows, '  ')}"


def announce(session: Session) -> None:
    if names := [f"agent/{name}" for name, recipe in recipes(session).items() if _program(recipe)]:
        session.notice(f"Found coding agents, which need no key here. To use them: -m {','.join(names)}")
