"""With the hooks installed, every prompt's state of the folder comes back exactly."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from ckpt_tui.store.snapshots.trees import all_manifest_paths, read_manifest
from tests.client import scenarios
from tests.client.lab import Headless
from tests.client.recorder import user_records
from tests.hooked import hook_line
from tests.trees import differing, tree_of

pytestmark = pytest.mark.client
PLAYED = [scenarios.shell, scenarios.subagent, scenarios.no_backups_bytes, scenarios.links, scenarios.awkward_shell]


@pytest.mark.parametrize("scenario", PLAYED)
def test_every_prompt_comes_back(scenario, story, lab, cli, home):
    cli.json("hooks", "install", "--yes")
    scenario(story)
    sent, status = json.dumps(lab.api.requests), cli.json("hooks", "status")
    assert "hook success" not in sent and "hook additional context" not in sent
    assert (status["snapshots"] > 2 * len(story.prompts), status["failures"]) == (True, [])
    final, uuids = tree_of(home), {text: uuid for _, uuid, text in user_records(lab)}
    for prompt in story.prompts:
        cli.json("restore", prompt["session"], uuids[prompt["text"]], "--yes", "--force")
        now = tree_of(home)
        assert {path for path in differing(now, prompt["before"]) if path.startswith("shop/")} == set()
        assert {path for path in differing(now, final) if path.startswith("vault/")} == set()
        cli.json("undo", "--yes")
        assert tree_of(home) == final


def test_what_the_shell_removed_needs_no_force_and_uninstalling_leaves_no_trace(story, lab, cli, home):
    settings = (lab.config / "settings.json").read_text()
    cli.json("hooks", "install", "--yes")
    scenarios.shell(story)
    assert cli.skips("restore", story.prompts[0]["session"], 1, "--yes") == {}
    assert tree_of(home) == story.prompts[0]["before"]
    cli.json("hooks", "uninstall", "--yes")
    assert json.loads((lab.config / "settings.json").read_text()) == json.loads(settings)


def test_a_hook_that_needs_no_shell_is_run_too(story, lab, cli, home, monkeypatch):
    monkeypatch.setattr("ckpt_tui.store.hooks.entries.HAS_POSIX_SHELL", False)
    cli.json("hooks", "install", "--yes")
    assert isinstance(hook_line(lab.config), list)
    scenarios.shell(story)
    assert cli.skips("restore", story.prompts[0]["session"], 1, "--yes") == {}
    assert tree_of(home) == story.prompts[0]["before"]


def test_the_plugin_saves_once_and_takes_back_its_own_sessions_last_prompt(story, lab, cli, home, places, tmp_path):
    for folder in (".claude-plugin", "plugin"):
        shutil.copytree(Path(__file__).parents[2] / folder, tmp_path / "clone" / folder)
    lab.env["PATH"] += os.pathsep + os.path.dirname(sys.executable)
    assert lab.run("plugin", "marketplace", "add", str(tmp_path / "clone")).returncode == 0
    assert lab.run("plugin", "install", "ckpt-tui@ckpt-tui").returncode == 0
    notes = lab.work / "notes.txt"
    notes.write_text("draft")
    client = Headless(lab)
    client.say("Tidy up", [story.bash("ls"), story.bash("rm notes.txt")])
    events = [read_manifest(path).event for path in all_manifest_paths(places.data)]
    assert events == ["start", "prompt", "before", "after", "stop"]
    cli.json("hooks", "install", "--yes")
    later = Headless(lab)
    later.say("Something else", [story.bash("echo 1 > other.txt")])
    assert [read_manifest(path).event for path in all_manifest_paths(places.data)] == events * 2
    later.close()
    client.say("/ckpt-tui:preview")
    assert "restore  notes.txt" in json.dumps(lab.api.requests[-1]) and not notes.exists()
    client.say("/ckpt-tui:back")
    client.close()
    assert (notes.read_text(), (lab.work / "other.txt").exists()) == ("draft", True)


def test_a_subagents_failed_command_is_saved_around(story, lab, cli, home):
    cli.json("hooks", "install", "--yes")
    (home / "notes.txt").write_text("draft")
    client = Headless(lab)
    session = story.say(client, "Delegate", story.subagent("Tidy", [story.bash("rm ~/notes.txt; false")]))
    client.close()
    assert (cli.skips("restore", session, 1, "--yes"), (home / "notes.txt").read_text()) == ({}, "draft")
