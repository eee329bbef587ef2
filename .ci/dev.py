"""python3 .ci/dev.py COMMAND...: runs a command from `.venv`, after installing the project there if need be."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install() -> None:
    """The editable install links each file by name, so it is renewed when one is added or removed."""
    sources = [path for top in ("app", "widgets", "store") for path in (ROOT / top).rglob("*.*")]
    names = sorted(str(path) for path in sources if path.suffix != ".pyc")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(names).encode()).hexdigest()
    stamp = ENVIRONMENT / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv ...", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PROGRAMS / "python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", "-e", ".[dev]", "--config-settings", "editable_mode=strict"], cwd=ROOT):
        sys.exit("The install failed; pip says why above.")
    stamp.write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ckpt-tui needs Python 3.11 or later.")
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    install()
    command = [str(PROGRAMS / sys.argv[1]), *sys.argv[2:]]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
