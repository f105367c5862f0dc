"""--new-plugin: a package or a drop-in, from the cookiecutter template."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from aia import Action, AiaError, Session, Setting, hookimpl, shorten

KINDS = ("directive", "mode", "provider", "robot-naming", "tool-source")
_NAME = r"[a-z][a-z0-9]*([-_][a-z0-9]+)*"
_LONGEST_NAME = 40


def new_plugin(session: Session, typed: str) -> str:
    import shutil
    import tempfile

    name, drop_in = typed.lower().removeprefix("aia-"), session.settings["scaffold.drop_in"]
    target = _drop_in_file(session, name) if drop_in else Path(f"aia-{name}")
    if os.path.lexists(target):
        raise AiaError(f"{target} already exists. Choose another name, or move it away.")
    _check_name(session, name)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            package = _generate(name, session.settings["scaffold.kind"], scratch)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(next(package.glob("*.py")) if drop_in else package, target)
    except OSError as error:
        raise AiaError(f"Cannot write {target}: {error.strerror}.") from None
    if drop_in:
        return f"Wrote {target}\nEvery chat has it now, and reloads it when you save it."
    return f"Wrote ./{target}\n{_next_steps(target)}"


def _drop_in_file(session: Session, name: str) -> Path:
    directory: Path | None = session.settings["paths.plugins_dir"]
    if directory is None:
        raise AiaError("There is no plugins directory: the setting paths.plugins_dir is off.")
    return directory / f"{name}.py"


def _check_name(session: Session, name: str) -> None:
    if not re.fullmatch(_NAME, name) or len(name) > _LONGEST_NAME:
        raise AiaError(
            f"'{shorten(name)}' cannot name a plugin. Start with a letter, and use up to {_LONGEST_NAME} "
            "letters, digits and hyphens, as in word-count."
        )
    # The example would silently take the place of what has the name now.
    owners = {
        "chat": "AIA's own package, aia-chat",
        **{word: f"the directive /{word}" for word in session.registry.directives},
        **{status.source.name: f"the plugin {status.source.name}" for status in session.host.plugins},
    }
    if name in owners:
        raise AiaError(f"The name '{name}' is taken by {owners[name]}. Choose another.")


def _template() -> Path:
    """The template's folder: beside this file in a wheel, and at the top level in a checkout."""
    packaged = Path(__file__).with_name("template")
    if (packaged / "cookiecutter.json").exists():
        return packaged
    return Path(__file__).parents[4] / "cookiecutter-aia-plugin"


def _generate(name: str, kind: str, folder: str) -> Path:
    """What `cookiecutter --no-input` does, without its config and replay files in the user's home."""
    from cookiecutter.generate import generate_context, generate_files
    from cookiecutter.prompt import prompt_for_config

    template = _template()
    context = generate_context(template / "cookiecutter.json", extra_context={"name": name, "kind": kind})
    context["cookiecutter"].update(prompt_for_config(context, no_input=True))
    return Path(generate_files(template, context, folder, accept_hooks=False))


def _next_steps(package: Path) -> str:
    """The commands that install and test the package, with AIA's own interpreter."""
    import shlex
    from importlib.util import find_spec

    python = shlex.quote(sys.executable)
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return (
        f"Install it:\n  aia --install ./{package} --editable\n"
        f"Run its test:\n  {install} -e './{package}[test]'\n  {python} -m pytest {package}"
    )


@hookimpl
def aia_options() -> list[Action]:
    kind = Setting(
        "scaffold.kind",
        str,
        KINDS[0],
        f"What the new plugin adds: {', '.join(KINDS)}",
        ("--kind",),
        metavar="KIND",
        choices=KINDS,
        for_this_run=True,
    )
    drop_in = Setting(
        "scaffold.drop_in",
        bool,
        False,
        "Write the new plugin as one file in the plugins directory",
        ("--drop-in",),
        for_this_run=True,
    )
    help = "Write a working plugin and its test to ./aia-NAME"
    return [Action(("--new-plugin",), help, new_plugin, "NAME", options=(kind, drop_in))]
