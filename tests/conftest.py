import gc
import os
import shutil
import signal
import sys
from functools import partialmethod
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import home_variables
from tests import support
from tests.hooked import HookedStage

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Tests start hundreds of our processes, and each would compile every module anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A run in the background ignores Ctrl+C, and those processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
_GIT = shutil.which("git")
_NO_PRIVILEGE = 1314


def pytest_xdist_auto_num_workers():
    """Tests also wait, for the disk and for screens."""
    return min(os.cpu_count() * 2, 12)


def pytest_collection_finish():
    """Or each collection of cycles would go through every test and module."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Wine makes no symbolic links, and Windows only for some users. The product's own attempts never get this far."""
    try:
        return (yield)
    except OSError as error:
        if getattr(error, "winerror", None) == _NO_PRIVILEGE:
            pytest.skip("it makes a symbolic link, which this system refuses")
        raise


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets a throwaway home and store, and a PATH on which no real `claude` can be found."""
    home, tools = tmp_path.resolve() / "home", tmp_path.resolve() / "bin"
    home.mkdir()
    tools.mkdir()
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_", "CLAUDE", "CODEX", "ANTHROPIC", "NO_COLOR", "DISPLAY", "WAYLAND")):
            monkeypatch.delenv(name)
    for name, folder in ({"HOME": str(home)} | home_variables(str(home))).items():
        monkeypatch.setenv(name, folder)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(home / ".codex"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    if sys.platform == "win32":
        ours = [str(tools), os.path.dirname(_GIT or tools / "git"), os.path.join(os.environ["SYSTEMROOT"], "System32")]
        monkeypatch.setenv("PATH", os.pathsep.join(ours))
        # A test means the bytes that it types, not Windows' line ends and code page.
        monkeypatch.setattr(Path, "write_text", partialmethod(Path.write_text, encoding="utf-8", newline="\n"))
        monkeypatch.setattr(Path, "read_text", partialmethod(Path.read_text, encoding="utf-8"))
    else:
        (tools / "git").symlink_to(_GIT)
        monkeypatch.setenv("PATH", str(tools))
    monkeypatch.chdir(home)
    previous, switch_interval = os.umask(0o022), sys.getswitchinterval()
    gc.set_threshold(20_000, 20, 100)
    yield home
    os.umask(previous)
    sys.setswitchinterval(switch_interval)


@pytest.fixture
def tools(home):
    """The only folder on PATH."""
    return home.with_name("bin")


@pytest.fixture
def places(home):
    places = Places.from_environment()
    assert all(folder.is_relative_to(home) for folder in (places.client, places.data, places.cache, places.config))
    return places


@pytest.fixture
def cli(capsys):
    return support.Cli(capsys)


@pytest.fixture
def shop(home, monkeypatch):
    (project := home / "shop").mkdir()
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def stage(places, shop):
    return support.new_stage(places, shop)


@pytest.fixture
def recording(home, monkeypatch):
    def unpack(name):
        truth = support.unpack(name, home)
        monkeypatch.chdir(home / truth["project"])
        return truth

    return unpack


@pytest.fixture
def fake_claude(tools):
    """Installs a Python script as `claude`."""

    def install(body):
        script = tools / "claude"
        script.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{body}\n", encoding="utf-8")
        script.chmod(0o755)
        if sys.platform == "win32":  # as npm installs it
            (tools / "claude.cmd").write_text(f'@"{sys.executable}" -X utf8 "{script}" %*\n')

    return install


@pytest.fixture
def hooked(places, shop, cli):
    """A session in a folder that has snapshots switched on."""
    cli.json("hooks", "install", "--yes")
    return HookedStage(places.client, shop, 0, "hooked")
