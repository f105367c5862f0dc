"""Find the benchmarks, run those that were asked for, and print one table."""

import argparse
import importlib
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from . import Bench, Skip
from .harness.report import Row, table


def discover() -> dict[str, Callable[[Bench], None]]:
    found = {}
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        module = importlib.import_module(f"{__package__}.{path.stem}")
        for name, function in vars(module).items():
            if name.startswith("bench_"):
                found[f"{path.stem.removeprefix('bench_')}.{name.removeprefix('bench_')}"] = function
    return found


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure AIA beside its peers.",
        epilog="Peers are installed under .cache/, unless BENCH_LLM and BENCH_AICHAT name their commands.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="an area, or AREA.BENCHMARK (default: all)")
    parser.add_argument("--rounds", type=int, metavar="N", help="take each median over N turns")
    parser.add_argument("--list", action="store_true", help="print the names and stop")
    options = parser.parse_args()

    found = discover()
    for name in options.names:
        if not any(_selects(name, known) for known in found):
            parser.error(f"no benchmark is named {name}; --list shows them")
    chosen = [known for known in found if any(_selects(name, known) for name in options.names or [known])]
    if options.list:
        print(*chosen, sep="\n")
        return 0

    # The stand-in's threads must not hold up the thread that reads the clock.
    sys.setswitchinterval(0.0005)
    rows: list[Row] = []
    notes = []
    failed = False
    for name in chosen:
        print(f"{name} ...", file=sys.stderr)
        try:
            with Bench(rows, options.rounds) as bench:
                found[name](bench)
        except Skip as reason:
            notes.append(f"Skipped {name}: {reason}")
        except Exception as error:
            traceback.print_exc()
            notes.append(f"Failed {name}: {type(error).__name__}, see above")
            failed = True
    print("", table(rows), *notes, sep="\n")
    return int(failed)


def _selects(name: str, known: str) -> bool:
    return name in (known, *known.split("."))


if __name__ == "__main__":
    sys.exit(main())
