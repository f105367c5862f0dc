"""What plugins cost: at start-up, and over many reloads."""

import os
from functools import partial
from pathlib import Path

from support.examples import EXAMPLE

from . import GPT, Bench, Program, Skip, StandIn

DROP_INS = 50
INSTALLED = 200
RELOADS, WARM_UP_RELOADS = 500, 50


def save(aia: Program, name: str, version: int = 0, *, package: bool = False) -> None:
    source = EXAMPLE.replace('name="', f'name="{name}_').replace(
        ' words")', f' words, by version {version}.")'
    )
    aia.write(f".config/aia/plugins/{name}{'/__init__' if package else ''}.py", source)


def bench_drop_ins(bench: Bench) -> None:
    server = bench.serve("Scattering")
    bare, loaded = bench.aia(server), bench.aia(server)
    for number in range(DROP_INS):
        save(loaded, f"p{number}")
    loaded.run("--list-plugins", expect=f"mode p{DROP_INS - 1}_rethink")
    many, none = bench.medians(
        *(partial(aia.run, "-m", GPT, "why is the sky blue?", expect="Scattering") for aia in (loaded, bare)),
        rounds=15,
    )
    work = f"One-shot answer with {DROP_INS} drop-ins"
    bench.ratio(work, many.wall, none.wall, of="none", goal=1.15)
    bench.ratio(f"{work}, CPU", many.cpu, none.cpu, of="none", goal=1.15)


def with_installed(bench: Bench, server: StandIn) -> Program:
    site = bench.folder() / "site-packages"
    for number in range(INSTALLED):
        info = site / f"aia_p{number}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "entry_points.txt").write_text(f"[aia]\np{number} = aia_p{number}\n")
        (site / f"aia_p{number}.py").write_text(EXAMPLE.replace('name="', f'name="p{number}_'))
    aia = bench.aia(server, PYTHONPATH=str(site))
    aia.run("--list-plugins", expect=f"mode p{INSTALLED - 1}_rethink")
    return aia


def bench_installed_plugins(bench: Bench) -> None:
    server = bench.serve("Scattering")
    installs = [bench.aia(server), with_installed(bench, server)]
    runs = (partial(aia.run, "-m", GPT, "why is the sky blue?", expect="Scattering") for aia in installs)
    none, many = bench.medians(*runs, rounds=15)
    work = f"One-shot answer with {INSTALLED} installed plugins"
    bench.ratio(work, many.wall, none.wall, of="none", goal=None)


def held_by(pid: int) -> tuple[float, int, int]:
    """Resident memory in MB, threads and open files."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    threads, files = (len(os.listdir(f"/proc/{pid}/{kind}")) for kind in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / (1 << 20), threads, files


def bench_many_reloads(bench: Bench) -> None:
    if not Path("/proc/self/statm").exists():
        raise Skip("needs /proc")
    aia = bench.aia(bench.serve("Scattering"))
    save(aia, "file")
    save(aia, "package", package=True)
    with aia.chat("-m", GPT) as chat:

        def after(versions: range) -> tuple[float, int, int]:
            for version in versions:
                name = "file" if version % 2 else "package"
                save(aia, name, version, package=name == "package")
                chat.expect(f"Plugin reloaded: {name}")
            chat.ask(f"/{name}_count", until=f"by version {version}.")
            chat.ask("why is the sky blue?", until="Scattering")
            chat.idle(1)
            return held_by(chat.process.pid)

        before = after(range(1, 1 + WARM_UP_RELOADS))
        now = after(range(1000, 1000 + RELOADS))
    bench.ratio(f"Memory after {RELOADS} reloads", now[0], before[0], of="before", goal=1.02, unit="MB")
    bench.ratio(f"Threads after {RELOADS} reloads", now[1], before[1], of="before", goal=1, unit="")
    bench.ratio(f"Open files after {RELOADS} reloads", now[2], before[2], of="before", goal=1, unit="")
