"""python -m tests.benchmarks WORK [PART...]: times ckpt-tui beside its peers. Stores are built once, under WORK."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tests.benchmarks.home import Home

PARTS_BY_MODULE = {
    "everyday": ["everyday"],
    "listing": ["store", "first_rows", "scale"],
    "keys": ["keys", "diff_keys"],
    "small_restore": ["restore"],
    "large_restore": ["large_restore"],
    "long_session": ["long_session"],
    "project": ["timeline", "blame"],
    "busy": ["busy", "busy_with_hooks", "review"],
    "giant": ["giant"],
    "snapshots": ["snapshots", "large_snapshots", "huge_snapshots", "versions"],
}
MODULES = {part: module for module, parts in PARTS_BY_MODULE.items() for part in parts}

if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(MODULES):
    sys.exit(f"{__doc__}\nParts: {', '.join(MODULES)}.")
work, *parts = sys.argv[1:]
if len(parts) == 1:
    Home.work = Path(work).resolve()
    getattr(import_module(f"tests.benchmarks.{MODULES[parts[0]]}"), parts[0])()
else:
    # What a process holds counts toward the peak memory of those that it starts.
    for part in parts or MODULES:
        subprocess.run([sys.executable, "-m", "tests.benchmarks", work, part], check=True)
