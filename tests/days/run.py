"""python -m tests.days.run FIRST LAST [--hooks]: plays those seeds, each in a throwaway home, and sums up."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from ckpt_tui.store.base.places import Places
from tests.days import mixes
from tests.days.day import Day, install_programs
from tests.days.judge import FAULTS, SOURCES, Verdict

_GIT = shutil.which("git")


def mix_of(seed):
    return mixes.ROUGH if seed % 2 else mixes.ORDINARY


def enter(folder):
    """Makes it this process's whole world."""
    home, tools = folder / "home", folder / "bin"
    os.environ.clear()
    os.environ.update(HOME=str(home), CLAUDE_CONFIG_DIR=str(home / ".claude"), CODEX_HOME=str(home / ".codex"))
    os.environ.update(PATH=str(tools), GIT_CONFIG_NOSYSTEM="1", LANG="C.UTF-8")
    return home / "shop", tools


def played(folder, seed, *, hooks, kind=Day):
    shop, tools = enter(folder)
    shop.mkdir(parents=True)
    tools.mkdir()
    (tools / "git").symlink_to(_GIT)
    install_programs(tools)
    if hooks:
        command = [Path(sys.executable).with_name("ckpt-tui"), "hooks", "install", "--yes"]
        subprocess.run(command, cwd=shop, check=True, capture_output=True)
    return kind(Places.from_environment(), shop, seed, mix_of(seed), hooks=hooks)


def judged(seed, *, hooks):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        day = played(Path(scratch).resolve(), seed, hooks=hooks)
        verdict = Verdict(day, [SOURCES[seed // 2 % len(SOURCES)]])
        return verdict.counts, verdict.faults and "\n".join([f"=== seed {seed}", *day.log, *verdict.faults])


def main():
    seeds, totals = range(int(sys.argv[1]), int(sys.argv[2]) + 1), defaultdict(Counter)
    # A day spends much of its time waiting.
    with ProcessPoolExecutor(os.cpu_count() + 1) as pool:
        results = pool.map(partial(judged, hooks="--hooks" in sys.argv), seeds)
        for seed, (counts, story) in zip(seeds, results, strict=True):
            totals["rough" if mix_of(seed) is mixes.ROUGH else "ordinary"].update(counts, days=1, bad_days=bool(story))
            if story:
                print(story, flush=True)
    for mix, counts in totals.items():
        print(f"{mix}: {counts['back'] / counts['files']:.1%} of files back;", dict.fromkeys(FAULTS, 0) | counts)
    sys.exit(any(counts["bad_days"] for counts in totals.values()))


if __name__ == "__main__":
    main()
