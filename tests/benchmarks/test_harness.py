"""The harness must not report a figure for work that did not happen."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import Bench, Program


@pytest.fixture
def python(tmp_path):
    (tmp_path / "home").mkdir()
    return Program(Path(sys.executable), tmp_path / "home", {})


def test_every_area_is_found():
    root = Path(__file__).parents[2]
    names = subprocess.check_output([sys.executable, "-m", "benchmarks", "--list"], cwd=root, text=True)
    areas = {path.stem.removeprefix("bench_") for path in root.glob("benchmarks/bench_*.py")}
    assert {name.partition(".")[0] for name in names.split()} == areas


def test_peak_memory_is_the_commands_own(python):
    small, large = (python.run("-c", f"b'x' * ({size} << 20)").memory for size in (0, 60))
    assert small < 30 < 60 < large


@pytest.mark.parametrize("run", [Program.run, Program.run_on_terminal])
@pytest.mark.parametrize("script", ["print('other')", "print('wanted'); exit(3)"])
def test_a_run_that_fails_or_gives_the_wrong_answer_has_no_figure(python, run, script):
    with pytest.raises(RuntimeError):
        run(python, "-c", script, expect="wanted")


def test_contenders_take_turns_and_the_warm_up_does_not_count():
    rows, figures = [], iter([900, 900, 1, 10, 3, 40, 2, 20])
    with Bench(rows, rounds=3) as bench:
        ours, theirs = bench.medians(figures.__next__, figures.__next__)
        bench.ratio("Work", ours, theirs, of="peer", goal=0.09)
    assert rows == [("Work", "2.00 s", "20.00 s, peer", "0.10", "≤ 0.09", "MISSED")]
