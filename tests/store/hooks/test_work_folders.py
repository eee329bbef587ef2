"""The hooks save the folder where the work really happens, and no folder that is only a guess."""

import json
import os
import subprocess

import pytest

from ckpt_tui.store.shell.targets import targets_of
from ckpt_tui.store.snapshots.trees import all_manifest_paths, read_manifest
from tests.support import SHELL_PATH, commit, posix_only

pytestmark = posix_only


@pytest.fixture
def lib(hooked, shop, home, monkeypatch):
    """Another project, with unsaved work and a script that removes it."""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    hooked.put("../lib/gen.sh", b"rm ~/lib/draft\n")
    commit(home / "lib")
    hooked.put("../lib/draft", b"typed\n")
    return home / "lib"


def run_in(stage, cwd, command):
    about = {"cwd": str(cwd), "tool_name": "Bash", "tool_input": {"command": command}}
    with stage.turn("Work"):
        use = stage.call("Bash", about["tool_input"])
        stage.fire("PreToolUse", **about, tool_use_id=use)
        subprocess.run(command, shell=True, check=True, cwd=cwd, env=os.environ | {"PATH": SHELL_PATH})
        stage.fire("PostToolUse", **about, tool_use_id=use)
        stage.result(use, "")


def saved_folders(places):
    return {os.path.basename(read_manifest(path).root) for path in all_manifest_paths(places.data)}


@pytest.mark.parametrize("switched_on", ["everywhere", "in both", "only there"])
@pytest.mark.parametrize(
    ("cwd", "command"), [("lib", "sh gen.sh"), ("shop", "cd .. && cd lib && sh gen.sh"), ("shop", "sh ../lib/gen.sh")]
)
def test_work_in_another_project_comes_back(hooked, lib, shop, home, cli, switched_on, cwd, command):
    os.chdir(lib)
    cli.json("hooks", "install", "--yes", *(["--everywhere"] if switched_on == "everywhere" else []))
    os.chdir(shop)
    if switched_on == "only there":
        cli.json("hooks", "uninstall", "--yes")
    run_in(hooked, home / cwd, command)
    cli.json("restore", hooked.id, 1, "--yes")
    assert (lib / "draft").read_text() == "typed\n"


def test_a_project_with_snapshots_off_is_not_saved(hooked, lib, places):
    run_in(hooked, lib, "sh gen.sh")
    assert saved_folders(places) == {"shop"}


def test_nor_is_a_tools_folder_a_shared_one_or_one_that_is_only_named(hooked, lib, shop, home, places, cli):
    cli.json("hooks", "install", "--yes", "--everywhere")
    for folder in (".pyenv", "Downloads", "shared"):
        hooked.put(f"../{folder}/run.sh", b"")
    commit(home / ".pyenv")
    (home / "shared").chmod(0o1777)
    run_in(hooked, home / "shared", "sh ~/.pyenv/run.sh; sh ~/Downloads/run.sh")
    assert saved_folders(places) == {"shop"}


def test_what_codex_names_from_a_workdir_elsewhere_is_saved(hooked, shop, home, places, cli):
    hooked.put("../Documents/tax/2026.txt", b"receipts\n")
    rollout = places.codex / "sessions/2026/01/01/rollout-2026-01-01T00-00-00-s.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_text(json.dumps({"type": "session_meta", "payload": {"cwd": str(shop)}}) + "\n")
    about = {"cwd": str(home / "Documents"), "tool_name": "Bash", "tool_input": {"command": "rm -r tax"}}
    hooked.fire("PreToolUse", **about, transcript_path=str(rollout), tool_use_id="call")
    assert any(blob.read_bytes() == b"receipts\n" for blob in places.data.glob("blobs/v1/*/*"))


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf ~/$d", "rm -f ~/$d.log", 'rm -rf "$HOME/.$d"', "rm -rf ../$d", "rm -rf {above}/ho$d", "rm -rf up/$d",
        "cd ~; rm -rf ./$d", "rsync -a --delete a ~", "rsync -a --delete $d ~/", "git -C ~ clean -fd '*.tmp'",
        "git -C ~ reset --hard", "ls -d ~/.* | grep old | xargs rm -r", "ls ~/*/* | xargs rm",
        "find ~ -name '*.o' -delete",
    ],
)  # fmt: skip
def test_a_guess_never_takes_in_the_home_folder(shop, home, command):
    (home / ".ssh").mkdir()
    (home / ".git").mkdir()
    (shop / ".git").mkdir()
    (home / "Documents").mkdir()
    (home / "Documents/tax").touch()
    (shop / "up").symlink_to(home)
    named = targets_of(command.format(above=home.parent), str(shop))
    assert not named.keys() & {str(path) for path in (*home.parents, home, home / ".ssh", home / "Documents/tax")}


def test_but_what_a_command_plainly_names_there_is_saved(shop, home):
    (home / "old_1").touch()
    assert list(targets_of("rm -rf ~/old_$d", str(shop))) == [str(home / "old_1")]
    assert list(targets_of("rm -rf ~", str(shop))) == [str(home)]
    assert list(targets_of("rsync -a --delete src ~", str(shop))) == [str(home / "src")]
    assert list(targets_of("Copy-Item a ~", str(shop), posix=False)) == []
