"""--install and --uninstall: plugins in a place of their own, which no upgrade of AIA touches."""

from __future__ import annotations

from aia import Action, Session, Setting, hookimpl


async def install(session: Session, spec: str) -> str:
    from . import packages

    return await packages.install(session, spec, editable=session.settings["install.editable"])


async def uninstall(session: Session, name: str) -> str:
    from . import packages

    return await packages.uninstall(session, name)


@hookimpl
def aia_options() -> list[Action]:
    help = "Install a folder in place, so that edits take effect"
    editable = Setting("install.editable", bool, False, help, ("--editable",), for_this_run=True)
    return [
        Action(("--install",), "Install a plugin from a path, a URL or a name", install, "SPEC", (editable,)),
        Action(("--uninstall",), "Remove an installed plugin", uninstall, "NAME"),
    ]
