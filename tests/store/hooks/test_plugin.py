"""The plugin's hook, alone and beside the entries in `settings.json`."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from ckpt_tui.store.base.system import with_private_mounts
from ckpt_tui.store.bisecting.testing import can_mount
from ckpt_tui.store.hooks.entries import EVENTS, entry_for
from tests.hooked import hook_line
from tests.store.hooks.test_around_commands import events
from tests.support import COMMAND, mark_running, posix_only

pytestmark = posix_only
HOOKS = json.loads((Path(__file__).parents[3] / "plugin/hooks/hooks.json").read_text())["hooks"]
LINE = HOOKS["Stop"][0]["hooks"][0]["command"]


@pytest.fixture
def on_path(tools):
    (tools / "ckpt-tui-hook").symlink_to(Path(sys.executable).with_name("ckpt-tui-hook"))


def fire(event, folder=None, line=LINE):
    message = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(folder or os.getcwd())})
    done = subprocess.run(line, shell=True, input=message, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_it_has_the_entries_that_an_install_writes():
    lines = dict.fromkeys(EVENTS, LINE) | {"UserPromptSubmit": "ckpt-tui-hook --notes 2>/dev/null || true"}
    assert {event: [entry_for(event, line)] for event, line in lines.items()} == HOOKS


def test_it_needs_no_install_and_spares_the_home_folder(on_path, shop, home, places):
    fire("Stop")
    fire("Stop", home)
    assert (events(places), (places.data / "hook-failures.log").exists()) == (["stop"], False)


@pytest.mark.parametrize("entry_is_first", [False, True])
def test_beside_an_entry_each_event_is_saved_once(on_path, hooked, places, entry_is_first):
    fire("SessionStart")
    for _ in range(2):
        for line in [LINE, hook_line(places.client)][:: -1 if entry_is_first else 1]:
            fire("Stop", line=line)
    assert events(places) == ["start", "stop", "stop"]


def test_it_serves_every_event_that_an_entry_does_not_really(on_path, hooked, places):
    """Whatever settings.json says: its Python may lack the module, or the client may not read the file."""
    for _ in range(3):
        fire("Stop")
    assert events(places) == ["stop"] * 3


def test_a_restore_that_the_sandbox_stops_says_what_to_allow(hooked, shop, places):
    hooked.run("echo 1 > made.txt")
    if not can_mount(str(places.data)):
        pytest.skip("this system allows no private mount")
    line = shlex.join([*COMMAND, "restore", ".", "last", "--yes"])
    read_only = with_private_mounts(line, {str(places.data): str(places.data)})
    done = subprocess.run(read_only, env=os.environ | {"CLAUDECODE": "1"}, capture_output=True, text=True)
    assert (done.returncode, (shop / "made.txt").exists()) == (1, True)
    assert json.dumps({"sandbox": {"filesystem": {"allowWrite": [str(places.data)]}}}) in done.stderr


def test_status_knows_of_it_and_says_if_its_program_is_missing(shop, places, cli, request):
    places.client.mkdir()
    (places.client / "settings.json").write_text(json.dumps({"enabledPlugins": {"ckpt-tui@ckpt-tui": True}}))
    fire("Stop")
    status = cli.json("hooks", "status")
    assert (status["enabled"], status["plugin"], "not on PATH" in status["problem"]) == (True, True, True)
    request.getfixturevalue("on_path")
    assert cli.json("hooks", "status")["problem"] is None
    (shop / ".claude").mkdir()
    (shop / ".claude/settings.json").write_text(json.dumps({"enabledPlugins": {"ckpt-tui@ckpt-tui": False}}))
    assert not cli.json("hooks", "status")["enabled"]


def test_its_commands_are_not_the_last_prompt(hooked, shop, cli):
    hooked.run("echo 1 > made.txt")
    hooked.prompt("<command-name>/ckpt-tui:preview</command-name>")
    hooked.reply("One file would go.")
    assert cli.json("restore", ".", "last", "--yes")["deleted"] == [str(shop / "made.txt")]


def test_its_commands_warn_of_other_chats_and_not_of_their_own(hooked, shop, places, cli, monkeypatch):
    hooked.run("echo 1 > made.txt")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", hooked.id)
    mark_running(places, hooked.id, shop)
    assert cli.json("restore", ".", "last", "--dry-run")["warnings"] == []
    mark_running(places, "another", shop)
    assert "is running" in cli.json("restore", ".", "last", "--dry-run")["warnings"][0]
