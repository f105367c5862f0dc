"""Installing a package in a folder of its own under `packages_dir()`, and removing it."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import sys
import sysconfig
import tempfile
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

from aia import AiaError, Session, did_you_mean, packages_dir, shorten

_STRANGERS = ("aia", "aia-cli", "aia-chat")
"""On the public index, these names are not this program's."""
_ARCHIVES = (".whl", ".tar.gz", ".zip")


async def install(session: Session, spec: str, *, editable: bool) -> str:
    """Installs beside the old version, and swaps the two only once that has worked."""
    requirement = await _requirement(session, spec.strip())
    try:
        packages_dir().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=packages_dir(), prefix=".") as scratch:
            site = await _install_into(session, Path(scratch), requirement, editable=editable)
            package = _requested(site, spec)
            name = _normalized(package.name)
            plugins = [entry.name for entry in package.entry_points if entry.group == "aia"]
            done = f"Installed {name} {package.version} in {packages_dir() / name}."
            _swap_in(site, packages_dir() / name, Path(scratch))
    except OSError as error:
        raise AiaError(f"Cannot install in {packages_dir()}: {error.strerror}.") from None
    if not plugins:
        return f"{done}\nIt holds no plugin of its own, but plugins can now import it."
    return f"{done}\nEvery chat has it now: {', '.join(plugins)}."


async def _requirement(session: Session, spec: str) -> str:
    """What to hand to the installer. A name is somebody's to register, so the user is asked about one."""
    if "://" in spec and not spec.startswith("-"):
        return spec
    path, bracket, extras = spec.partition("[")
    if "/" in path or path.startswith(".") or path.endswith(_ARCHIVES):
        path = os.path.abspath(os.path.expanduser(path))
        if not os.path.exists(path):
            raise AiaError(f"There is no file or folder {path}.")
        if path.endswith(".py"):
            raise AiaError(
                f"A single file needs no install. Copy it to {session.settings['paths.plugins_dir']}."
            )
        return f"{path}{bracket}{extras}"
    named = re.match(r"[A-Za-z0-9][\w.-]*", spec)
    if not named:
        raise AiaError(f"'{shorten(spec)}' is no path, URL or package name.")
    if _normalized(named[0]) in _STRANGERS:
        raise AiaError(f"The package {named[0]} on PyPI is not this program, so it is not installed.")
    origin = f"{spec} would come from PyPI, or from the index that your installer is set to use."
    if os.path.isdir(spec):
        origin += f" For the folder here, write ./{spec} instead."
    answer = await session.choose(
        f"{origin}\nAnyone can publish there, and it runs with your rights. Install it?", "yn", "n"
    )
    if answer is None:
        raise AiaError(f"{origin} That needs a yes at a terminal; a path or a URL needs none.")
    if answer != "y":
        raise AiaError("Nothing was installed.")
    return spec


async def _install_into(session: Session, scratch: Path, requirement: str, *, editable: bool) -> Path:
    """Returns the site folder that the installer has filled."""
    constraints = scratch / "constraints.txt"
    constraints.write_text("\n".join(_constraints()), encoding="utf-8")
    prefix = scratch / "prefix"
    words = ["install", "--prefix", str(prefix), "--constraint", str(constraints)]
    words += ["--editable", requirement] if editable else [requirement]
    await _run_installer(session, words, scratch)
    return next(prefix.rglob("*-packages"), prefix)


def _constraints() -> list[str]:
    """Pins for AIA's own libraries. A plugin shares its process, so it must take them as they are."""
    folders = list({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
    ours = [each for each in distributions(path=folders) if not each.entry_points.select(group="aia")]
    pins = [f"{each.name}=={each.version}" for each in ours if _normalized(each.name) not in _STRANGERS]
    return [*pins, "aia<0", "aia-cli<0"]


async def _run_installer(session: Session, words: list[str], folder: Path) -> None:
    if find_spec("pip"):
        command = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check", "--no-input", *words]
        command += ["--yes"] if words[0] == "uninstall" else []
    elif uv := shutil.which("uv"):
        command = [uv, "pip", *words, "--python", sys.executable]
    else:
        raise AiaError("This needs pip in AIA's environment, or uv on the PATH.")
    pipe = asyncio.subprocess.PIPE
    with session.screen.activity(f"{words[0].capitalize()}ing"):
        process = await asyncio.create_subprocess_exec(*command, "--quiet", cwd=folder, stderr=pipe)
        try:
            _, complaints = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
    if process.returncode:
        last_lines = complaints.decode(errors="replace").strip().splitlines()[-12:]
        raise AiaError("\n".join(["The installer failed, so nothing is changed:", *last_lines]))


def _requested(site: Path, spec: str) -> Distribution:
    for package in distributions(path=[str(site)]):
        if package.read_text("REQUESTED") is not None:
            return package
    raise AiaError(f"{spec} is in AIA's own environment already.")


def _swap_in(site: Path, target: Path, scratch: Path) -> None:
    new = scratch / "new"
    new.mkdir()
    site.rename(new / "site-packages")
    if target.exists():
        target.rename(scratch / "old")
    new.rename(target)


async def uninstall(session: Session, name: str) -> str:
    """Removes a package, named as itself or as a plugin that it holds."""
    wanted = _normalized(name)
    for package in distributions():
        plugins = [_normalized(entry.name) for entry in package.entry_points.select(group="aia")]
        own_name = _normalized(package.name)
        folder = packages_dir() / own_name
        is_named = own_name == wanted or wanted in plugins
        if is_named and folder.is_dir():
            shutil.rmtree(folder)
            return f"Uninstalled {own_name}."
        if is_named and plugins and own_name not in _STRANGERS:
            await _run_installer(session, ["uninstall", own_name], Path(sys.prefix))
            return f"Uninstalled {own_name}."
    raise _not_installed(session, name)


def _not_installed(session: Session, name: str) -> AiaError:
    sources = {status.source.name: status.source for status in session.host.plugins}
    if name not in sources:
        return AiaError(f"No plugin '{shorten(name)}' is installed.{did_you_mean(name, sources)}")
    if sources[name].origin == "built-in":
        return AiaError(f"{name} is built in. The setting plugins.disabled turns it off.")
    return AiaError(f"{name} is a drop-in. To remove it, delete {sources[name].path}.")


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
