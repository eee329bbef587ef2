"""Our entries in the client's settings, and the hook line itself."""

import json
import subprocess
import sys

import pytest

from ckpt_tui.app.listing import load_listing
from ckpt_tui.store.hooks import client_files
from ckpt_tui.store.hooks.entries import TURN_EVENTS
from ckpt_tui.store.index.catalog import Catalog
from ckpt_tui.store.index.scope import Scope
from tests.hooked import hook_line
from tests.support import configure, posix_only

THEIRS = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "PreToolUse": []}}


@pytest.fixture
def settings(places, shop):
    places.client.mkdir()
    return places.client / "settings.json"


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n",
        json.dumps(THEIRS, indent="\t", ensure_ascii=False),
        "\ufeff" + json.dumps(THEIRS, indent=4, ensure_ascii=False).replace("\n", "\r\n") + "\r\n",
    ],
    ids=["plain", "tabs", "windows"],
)
def test_the_users_settings_stay_and_come_back_byte_for_byte(settings, cli, saved):
    settings.write_bytes(saved.encode())
    assert "+" in cli.run("hooks", "install", "--dry-run").out and settings.read_bytes() == saved.encode()
    cli.json("hooks", "install", "--yes")
    installed = settings.read_bytes()
    hooks = json.loads(installed)["hooks"]
    assert (hooks["Stop"][0], len(hooks["Stop"]), len(hooks)) == (THEIRS["hooks"]["Stop"][0], 2, 8)
    cli.json("hooks", "install", "--yes")
    assert settings.read_bytes() == installed
    assert [backup.read_bytes() for backup in settings.parent.glob("*.bak")] == [saved.encode()]
    cli.json("hooks", "uninstall", "--yes")
    assert settings.read_bytes() == saved.encode()


def test_the_entries_go_with_the_last_folder_and_so_does_a_file_that_we_made(settings, shop, home, cli, monkeypatch):
    (other := home / "other").mkdir()
    for folder, action, left in [(shop, "install", 1), (other, "install", 2), (shop, "uninstall", 1)]:
        monkeypatch.chdir(folder)
        status = cli.json("hooks", action, "--yes")
        assert (status["enabled"], len(status["folders"]), status["installed"]) == (action == "install", left, True)
    monkeypatch.chdir(other)
    cli.json("hooks", "uninstall", "--yes")
    assert not settings.exists()


def test_everywhere_covers_every_folder_but_home(settings, home, cli, monkeypatch):
    assert cli.json("hooks", "install", "--everywhere", "--yes")["enabled"]
    assert "--everywhere" in cli.run("hooks", "uninstall", "--yes").err
    monkeypatch.chdir(home)
    assert not cli.json("hooks", "status")["enabled"]
    assert "your home folder" in cli.run("hooks", "install", "--yes").err


@posix_only
def test_a_symlinked_file_stays_a_link(settings, home, cli):
    settings.symlink_to(real := home / "dotfiles.json")
    assert "does not exist" in cli.run("hooks", "install", "--yes").err
    real.write_text("{}")
    cli.json("hooks", "install", "--yes")
    assert settings.is_symlink() and "ckpt_tui.app.hook" in real.read_text()


@pytest.mark.parametrize(
    ("saved", "cause"), [('{"a": 1,}', "not valid JSON"), ('{"hooks": []}', '"hooks" in the form')]
)
def test_an_invalid_file_is_refused_with_the_cause(settings, cli, saved, cause):
    settings.write_text(saved)
    assert cause in cli.run("hooks", "install", "--yes").err
    assert (settings.read_text(), cli.json("hooks", "status")["enabled"]) == (saved, False)


def test_status_says_whether_the_hooks_really_ran(hooked, places, cli):
    assert "have not run here yet" in cli.run("hooks", "status").out
    hooked.fire("SessionStart")
    assert "1 snapshot; the hooks last ran just now (start)" in cli.run("hooks", "status").out
    (places.client / "settings.json").write_text("{}")
    assert "entries are missing" in cli.json("hooks", "status")["problem"]


def test_the_hook_does_nothing_in_a_folder_that_has_it_off(hooked, home, places):
    (home / "other").mkdir()
    hooked.fire("Stop", cwd=str(home / "other"))
    assert not (places.data / "snapshots").exists()


@posix_only
def test_the_hook_is_silent_and_successful_on_bad_input_and_once_we_are_uninstalled(hooked, places, cli):
    line = hook_line(places.client)
    for command in (line, line.replace(sys.executable, "/gone/python"), line.replace("ckpt_tui.app", "gone")):
        done = subprocess.run(command, shell=True, input=b"not json", capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    (failure,) = cli.json("hooks", "status")["failures"]
    assert "no snapshot was taken" in failure


def test_a_mistake_in_the_config_is_logged_and_the_snapshot_is_still_taken(hooked, places, cli):
    configure(places, "[snapshots]\nmax_file_mb = 'big'")
    hooked.fire("Stop")
    status = cli.json("hooks", "status")
    assert (status["snapshots"], "snapshots.max_file_mb" in status["failures"][0]) == (1, True)


def test_a_projects_own_modules_are_not_run_by_the_hook(hooked, shop, cli):
    (shop / "json.py").write_text("open('ran', 'w')")
    hooked.fire("Stop")
    assert (cli.json("hooks", "status")["snapshots"], (shop / "ran").exists()) == (1, False)


def test_the_first_releases_entries_still_count_and_newer_ones_are_offered(hooked, places, cli):
    path = places.client / "settings.json"
    hooks = json.loads(path.read_text())["hooks"]
    path.write_text(json.dumps({"hooks": {event: hooks[event] for event in TURN_EVENTS}}))
    status = cli.json("hooks", "status")
    assert (status["problem"], status["outdated"], "hooks install" in status["warnings"][0]) == (None, True, True)
    assert cli.json("hooks", "install", "--yes")["warnings"] == []
    assert json.loads(path.read_text())["hooks"] == hooks


@posix_only
def test_an_old_client_gets_no_event_that_it_does_not_know(settings, cli, fake_claude):
    fake_claude("print('2.0.76 (Claude Code)')")
    assert cli.json("hooks", "install", "--yes")["outdated"] is False
    assert "StopFailure" not in settings.read_text()


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("shop/.claude/settings.json", "disableAllHooks"),
        ("shop/.claude/settings.local.json", "disableAllHooks"),
        ("managed/managed-settings.json", "allowManagedHooksOnly"),
        ("managed/managed-settings.d/10.json", "disableAllHooks"),
    ],
)
def test_the_setting_that_stops_the_hooks_is_named(hooked, shop, home, places, cli, monkeypatch, name, setting):
    monkeypatch.setattr(client_files, "MANAGED_SETTINGS", str(home / "managed"))
    hooked.put(f"../{name}", json.dumps({setting: True}).encode())
    cause = f"{setting} is set in {home / name}"
    assert cause in cli.json("hooks", "status")["problem"] and cause in cli.run("doctor").out
    assert cause in load_listing(places, Catalog(places), Scope(str(shop)), "").warnings[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda fields: fields | {"disableAllHooks": True}, "disableAllHooks is set"),
        (lambda fields: fields | {"cleanupPeriodDays": 0}, "cleanupPeriodDays is 0"),
        (lambda fields: fields | {"hooks": {}}, "entries are missing"),
        (lambda fields: json.loads(json.dumps(fields).replace("python", "gone")), "a Python that is gone"),
        (None, "config.toml"),
    ],
)
def test_each_cause_is_named_everywhere(hooked, shop, places, cli, spoil, cause):
    settings = places.client / "settings.json"
    if spoil:
        settings.write_text(json.dumps(spoil(json.loads(settings.read_bytes()))))
    else:
        configure(places, "[snapshots")
    hooked.prompt("Unseen")
    hooked.reply("Done.")
    assert "Restart" not in cli.run("hooks", "status").out
    assert cause in cli.run("hooks", "status").out and cause in cli.run("doctor").out
    assert cause in load_listing(places, Catalog(places), Scope(str(shop)), "").warnings[0]


def test_a_prompt_that_left_no_snapshot_gives_the_hooks_away(hooked, cli):
    hooked.prompt("Unseen")
    assert cli.json("hooks", "status")["problem"] is None
    hooked.reply("Done.")
    assert "did not run for a prompt just now" in cli.json("hooks", "status")["problem"]
    hooked.run("true")
    assert cli.json("hooks", "status")["problem"] is None
