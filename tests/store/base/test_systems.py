"""What differs between operating systems and their disks."""

import json
import os
import shutil
import stat
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from ckpt_tui.store.base import system
from ckpt_tui.store.base.clipboard import copy_to_clipboard
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import remove_tree
from ckpt_tui.store.base.paths import is_here, normal, windows_name_trouble
from ckpt_tui.store.base.system import Busy, Lock, shells
from ckpt_tui.store.content.blobs import copy_file
from ckpt_tui.store.content.disk import is_temporary
from ckpt_tui.store.content.state import State, look
from ckpt_tui.store.conversation.claude import find_claude
from ckpt_tui.store.conversation.resuming import resume_command
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.evidence.commands.source import Commands
from ckpt_tui.store.facts.events import Actor, Author
from ckpt_tui.store.shell.kinds import shell_of
from tests.exfat_disk import exfat
from tests.hooked import HookedStage, hook_line
from tests.layouts import lay_out, layout_of, plan_for, reasons, restore
from tests.support import COMMAND, commit, edited, needs_links, new_stage, posix_only, windows_only
from tests.trees import tree_of

SHOP, SHARE = r"C:\Users\Dev\shop", r"\\server\share\shop"


def native(path):
    return path.replace("\\", os.sep)


@pytest.mark.parametrize(
    ("spelling", "base"),
    [
        *((path, SHOP) for path in (r"C:\Users\Dev\shop\a.py", "c:/users/dev/SHOP/a.py", "/c/Users/Dev/shop/a.py")),
        *((path, SHOP) for path in ("/cygdrive/c/Users/Dev/shop/a.py", r"\\?\C:\Users\Dev\shop\a.py", r".\a.py")),
        *((path, SHOP) for path in (r"src\..\a.py", r"\Users\Dev\shop\a.py", "C:a.py")),
        *((path, SHARE) for path in ("//server/share/shop/a.py", r"\\?\UNC\SERVER\share\shop\a.py", r".\a.py")),
    ],
)
def test_every_spelling_of_a_windows_path_names_one_file(spelling, base):
    assert normal(spelling, normal(base)) == native(base + r"\a.py")


def test_a_path_from_another_system_is_no_place_here():
    foreign = ["/home/dev/a"] if sys.platform == "win32" else [SHOP, SHARE]
    assert [path for path in foreign if is_here(normal(path))] == []


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("Bash", "sed -i s/a/b/ /c/Users/Dev/shop/src/a.py"),
        ("Bash", r"echo x > 'C:\Users\Dev\shop\src\a.py'"),
        ("Bash", "cd c:/Users/Dev/shop/src && rm a.py"),
        ("Bash", r'cd /c/Users/Dev && rm "shop\src\a.py"'),
        ("Bash", "rm ~/shop/src/a.py"),
        ("PowerShell", r"Set-Content .\src\a.py x"),
        ("PowerShell", r"cd c:\users\dev\shop\src; del a.py"),
        ("PowerShell", r'Remove-Item "$env:USERPROFILE\shop\src\a.py"'),
    ],
)
def test_a_command_on_windows_is_matched_to_its_file(tool, command):
    root = normal(SHOP)
    run = CommandRun(Actor(Author.COMMAND, 0, 1, command=command), root, True, shell_of(tool, root), root)
    assert Commands([run]).played_on(dict).paths(0) == {native(SHOP + r"\src\a.py")}


@pytest.mark.parametrize("name", ["nul", "CON.txt", "aux.d\\a", "com1", "a:b", "what?", "dot.", "space ", "tab\t"])
def test_names_that_windows_would_take_for_something_else(name):
    assert windows_name_trouble(f"{SHOP}\\{name}")


def test_names_that_only_look_like_those():
    assert not any(windows_name_trouble(f"{SHOP}\\{name}") for name in ("null", "console.py", "com10", ".a", "é"))


@windows_only
def test_a_name_that_windows_cannot_hold_is_skipped_and_its_lookalike_left_alone(places, shop):
    lay_out(shop, {"aa": "mine", "b": "new"})
    report = restore(places, plan_for(places, shop, {"aa.": "old", "aa:b": "old", "nul": "old", "b": "old"}))
    assert [skip.reason.split()[0] for skip in report.skipped] == ["Windows"] * 3
    assert layout_of(shop) == {"aa": "mine", "b": "old"}


@posix_only
def test_a_name_that_is_too_long_for_the_disk_is_skipped(places, shop):
    report = restore(places, plan_for(places, shop, {"n" * 300: "old", "b": "old"}))
    assert "name too long" in reasons(report)["n" * 300]
    assert layout_of(shop) == {"b": "old"}


@contextmanager
def held(path):
    """In whichever way this system keeps a file from being replaced. Yields the cause."""
    if sys.platform == "win32":
        with path.open("rb"):
            yield "it is open in another program"
    elif sys.platform == "darwin":
        os.chflags(path, stat.UF_IMMUTABLE)
        try:
            yield "it is locked"
        finally:
            os.chflags(path, 0)
    else:
        if not os.path.exists("/usr/bin/chattr") or subprocess.call(["/usr/bin/chattr", "+i", path]):
            pytest.skip("locking a file needs root, chattr and a disk that can")
        try:
            yield "it is locked"
        finally:
            subprocess.call(["/usr/bin/chattr", "-i", path])


@pytest.mark.parametrize("target", ["old", None])
def test_a_held_file_is_skipped_with_the_cause_and_the_rest_comes_back(places, shop, target):
    lay_out(shop, {"a": "new", "b": "new"})
    with held(shop / "a") as cause:
        report = restore(places, plan_for(places, shop, {"a": target, "b": "old"}))
    assert reasons(report) == {"a": cause}
    assert layout_of(shop) == {"a": "new", "b": "old"}


def test_a_read_only_file_that_a_restore_wrote_can_be_undone(places, shop, cli):
    lay_out(shop, {"a": "new"})
    restore(places, plan_for(places, shop, dict.fromkeys("ab", State.of_bytes(b"old", 0o444))))
    assert cli.skips("undo", "--yes") == {}
    assert layout_of(shop) == {"a": "new"}


def test_a_shared_lock_keeps_out_only_an_exclusive_one(home):
    path = str(home / "lock")
    with Lock(path, shared=True), Lock(path, shared=True, wait=0), pytest.raises(Busy), Lock(path, wait=0):
        pass
    with Lock(path, wait=0), pytest.raises(Busy), Lock(path, shared=True, wait=0):
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="Python reads extended attributes only on Linux")
def test_extended_attributes_are_kept_even_if_the_owner_cannot_be(places, shop, monkeypatch):
    lay_out(shop, {"a": "new"})
    try:
        os.setxattr(shop / "a", "user.tag", b"red")
    except OSError:
        pytest.skip("this disk has no extended attributes")
    monkeypatch.setattr(os, "chown", lambda *arguments: os.close(-1))
    restore(places, plan_for(places, shop, {"a": "old"}))
    assert (layout_of(shop), os.getxattr(shop / "a", "user.tag")) == ({"a": "old"}, b"red")


@pytest.mark.skipif(sys.platform != "darwin", reason="needs macOS' own programs")
def test_a_macs_tags_are_kept(places, shop):
    lay_out(shop, {"a": "new"})
    subprocess.check_call(["/usr/bin/xattr", "-w", "tag", "red", shop / "a"])
    restore(places, plan_for(places, shop, {"a": "old"}))
    assert subprocess.check_output(["/usr/bin/xattr", "-p", "tag", shop / "a"]).strip() == b"red"


def test_writing_over_a_file_does_not_make_it_a_new_one(shop):
    (path := shop / "a").write_text("old")
    born = system.birth_time(str(path))
    time.sleep(0.05)
    path.write_text("new")
    assert system.birth_time(str(path)) == born


@windows_only
def test_a_hidden_file_stays_hidden(places, shop):
    from ckpt_tui.store.base.system.windows_calls import set_attributes

    lay_out(shop, {"a": "new"})
    set_attributes(str(shop / "a"), stat.FILE_ATTRIBUTE_HIDDEN)
    restore(places, plan_for(places, shop, {"a": "old"}))
    assert (shop / "a").read_text() == "old"
    assert (shop / "a").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN


@windows_only
def test_named_streams_are_kept(places, shop):
    lay_out(shop, {"a": "new"})
    try:
        Path(f"{shop}/a:tag").write_text("red")
    except OSError:
        pytest.skip("this disk has no named streams")
    if os.listdir(shop) != ["a"]:
        Path(f"{shop}/a:tag").unlink()  # Wine lists it under another name, so nothing else could remove it
        pytest.skip("this disk has no named streams")
    restore(places, plan_for(places, shop, {"a": "old"}))
    assert ((shop / "a").read_text(), Path(f"{shop}/a:tag").read_text()) == ("old", "red")


@windows_only
def test_nothing_is_written_through_a_junction(places, shop, home):
    import _winapi

    (home / "theirs").mkdir()
    lay_out(home / "theirs", {"a": "theirs"})
    try:
        _winapi.CreateJunction(str(home / "theirs"), str(shop / "conf"))
    except OSError:
        pytest.skip("this disk has no junctions")
    report = restore(places, plan_for(places, shop, {"conf/a": "old"}))
    assert list(reasons(report).values()) == ["its folder is now a link"]
    assert layout_of(home / "theirs") == {"a": "theirs"}


@windows_only
def test_a_file_takes_the_place_of_a_junction(shop, home):
    import _winapi

    (home / "theirs").mkdir()
    lay_out(home / "theirs", {"a": "theirs"})
    lay_out(shop, {"staged": "old"})
    try:
        _winapi.CreateJunction(str(home / "theirs"), str(shop / "conf"))
    except OSError:
        pytest.skip("this disk has no junctions")
    system.replace_file(shop / "staged", shop / "conf")
    assert (os.listdir(shop), layout_of(shop)) == (["conf"], {"conf": "old"})
    assert layout_of(home / "theirs") == {"a": "theirs"}


@needs_links
def test_a_link_as_git_stores_it_leads_to_its_file_and_reads_back_the_same(shop):
    lay_out(shop, {"src/a": "old"})
    (shop / "probe").symlink_to("src")  # skips where links are refused
    system.make_link("src/a", str(shop / "link"))
    assert ((shop / "link").read_text(), look(str(shop / "link"))) == ("old", State.of_link(b"src/a"))


@windows_only
def test_a_program_that_lets_others_delete_its_file_still_has_it_open(shop):
    import _winapi

    lay_out(shop, {"a": "new"})
    handle = _winapi.CreateFile(str(shop / "a"), _winapi.GENERIC_READ, 0x7, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        assert system.why_held(str(shop / "a")) == "it is open in another program"
    finally:
        _winapi.CloseHandle(handle)
    assert system.why_held(str(shop / "a")) == ""


def test_a_copy_is_a_new_file_even_if_it_is_a_clone(shop):
    (shop / "a").write_text("old")
    os.utime(shop / "a", (1e9, 1e9))
    copy_file(str(shop / "a"), str(shop / "b"))
    assert (shop / "b").stat().st_mtime > time.time() - 60


def test_a_folder_with_a_read_only_file_is_removed(shop):
    lay_out(shop, {"old/deep/a": "old"})
    (shop / "old/deep/a").chmod(0o444)
    remove_tree(shop / "old")
    assert os.listdir(shop) == []


def test_a_temporary_folder_behind_a_link_is_known_by_its_real_name(monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "/var/folders/T")
    monkeypatch.setattr(os.path, "realpath", lambda path: f"/private{path}")
    assert is_temporary("/private/var/folders/T" + os.sep + "a")


@posix_only
def test_the_clipboard_of_windows_gets_no_byte_order_mark(home, tools):
    (tools / "clip.exe").write_text(f"#!/bin/sh\n/bin/cat > {home}/copied\n")
    (tools / "clip.exe").chmod(0o755)
    assert copy_to_clipboard("cd café")
    assert (home / "copied").read_bytes().decode("utf-16-le") == "cd café"


def test_a_file_in_the_cloud_is_never_opened(stage, shop, cli, monkeypatch):
    """Only a cloud's own program can mark a file so. Here its size stands for the mark."""
    edited(stage, ["a.txt", "b.txt"]).put("a.txt", b"x" * 1234)
    monkeypatch.setattr(system._system, "has_cloud_files", True)
    monkeypatch.setattr(system._system, "is_in_the_cloud", lambda status: status.st_size == 1234)
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda path, *more, **named: opened.append(path) or real_open(path, *more, **named))
    cli.json("point", "save", "point", "--yes")
    skips = cli.skips("restore", stage.id, 1, "--yes", "--force")
    assert skips == {"a.txt": "it can't be read: it is in the cloud, and has not been downloaded"}
    assert str(shop / "b.txt") in opened
    assert str(shop / "a.txt") not in opened


@pytest.fixture
def stick(shop):
    with exfat(shop):
        yield shop


def test_on_exfat_a_restore_and_its_undo_are_exact(places, stick, cli):
    stage = new_stage(places, stick)
    stage.put("gone.txt", b"committed\n")
    stage.put("run.sh", b"true\n")
    commit(stick, stage.clock)
    edited(stage, ["a.txt", "src/b.txt"])
    for backup in stage.backups.iterdir():
        backup.chmod(0o644)
    stage.prompt("Tidy up")
    stage.shell("chmod 600 run.sh && rm gone.txt")
    (stick / "gone.txt").unlink()
    before = tree_of(stick)
    ran = cli.run("restore", stage.id, 1, "--yes", "--json")
    report = json.loads(ran.out)
    assert (ran.status, report["skipped"], report["warnings"]) == (0, [], [])
    assert sorted(map(os.path.basename, report["restored"])) == ["a.txt", "b.txt", "gone.txt"]
    assert cli.json("restore", stage.id, 1, "--dry-run")["files"] == []
    assert cli.skips("undo", "--yes") == {}
    assert tree_of(stick) == before


def test_on_exfat_a_link_or_an_odd_name_is_skipped_with_the_cause(places, stick):
    targets = {"link": State.of_link(b"b"), "what?": "old", "b": "old"}
    skipped = reasons(restore(places, plan_for(places, stick, targets)))
    assert skipped["link"] == "it is a symbolic link, which this disk can't hold"
    assert "can't hold" in skipped["what?"]
    assert layout_of(stick) == {"b": "old"}


def test_on_exfat_no_quick_edit_is_missed(stick, cli):
    path = stick / "a.txt"
    time.sleep(1 - time.time() % 1)
    for text in ("one", "two", "six"):
        path.write_text(text)
        assert look(str(path)).read() == text.encode()
        cli.json("point", "save", text, "--yes")
    for text in ("one", "two"):
        assert cli.skips("point", "restore", text, "--yes") == {}
        assert path.read_text() == text


def test_output_in_a_pipe_is_utf8_with_plain_line_ends(stage):
    edited(stage, ["café ☕.txt"])
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    words = [*COMMAND, "restore", stage.id, "1", "--dry-run"]
    printed = subprocess.run(words, env=environment, capture_output=True, input=b"").stdout
    assert "café ☕.txt" in printed.decode()
    assert b"\r" not in printed


def test_the_demo_goes_through_a_restore_and_an_exact_undo(home, cli):
    demo = cli.json("demo", "--keep", home / "demo")
    project = Path(demo["project"])

    def run(*words):
        options = {"cwd": project, "env": os.environ | demo["environment"], "input": b"", "capture_output": True}
        return json.loads(subprocess.run([*COMMAND, *words, "--yes", "--json"], **options).stdout)

    before = tree_of(project)
    run("restore", "checkout work", "1")
    assert "TAX = 0.05" in (project / "src/cart.py").read_text()
    assert not (project / "src/coupon.py").exists()
    assert run("undo")["skipped"] == []
    assert tree_of(project) == before


def test_a_hook_with_no_shell_saves_what_powershell_removes(places, shop, cli, monkeypatch):
    monkeypatch.setattr("ckpt_tui.store.hooks.entries.HAS_POSIX_SHELL", False)
    cli.json("hooks", "install", "--yes")
    assert hook_line(places.client)[0] == sys.executable
    stage = HookedStage(places.client, shop, 0, "hooked")
    stage.put("data/raw.bin", b"\0\r\n\x1a\n")
    with stage.turn("Tidy up"):
        use = stage.call("PowerShell", {"command": r"Remove-Item -Recurse .\data"})
        shutil.rmtree(shop / "data")
        stage.result(use, "")
    assert (cli.json("hooks", "status")["snapshots"], cli.skips("restore", stage.id, 1, "--yes")) == (2, {})
    assert (shop / "data/raw.bin").read_bytes() == b"\0\r\n\x1a\n"
    cli.json("hooks", "uninstall", "--yes")
    assert not (places.client / "settings.json").exists()


def test_an_older_release_gets_a_line_for_a_shell(places, shop, cli, monkeypatch, fake_claude):
    monkeypatch.setattr("ckpt_tui.store.hooks.entries.HAS_POSIX_SHELL", False)
    fake_claude("print('2.0.76 (Claude Code)')")
    cli.json("hooks", "install", "--yes")
    assert hook_line(places.client).endswith("|| true")


AWKWARD_FOLDER = "it's [a] $HOME & ‘more’"
PRINTS_ITS_PLACE = "import os, sys; open('ran', 'w').write(' '.join(sys.argv[1:]))"


@posix_only
def test_the_resume_command_works_in_a_posix_shell(home, fake_claude):
    fake_claude(PRINTS_ITS_PLACE)
    (folder := home / AWKWARD_FOLDER).mkdir()
    subprocess.check_call(resume_command("1234", str(folder)), shell=True)
    assert (folder / "ran").read_text() == "--resume 1234"


@windows_only
def test_the_resume_command_works_in_cmd(home, fake_claude):
    fake_claude(PRINTS_ITS_PLACE)
    (folder := home / AWKWARD_FOLDER).mkdir()
    subprocess.check_call(shells.for_cmd(str(folder), ["claude", "--resume", "1234"], {}), shell=True)
    assert (folder / "ran").read_text() == "--resume 1234"


def test_a_claude_in_the_current_folder_is_never_run(home, monkeypatch):
    for name in ("claude", "claude.cmd"):
        (home / name).touch(0o755)
    monkeypatch.setenv("PATH", os.curdir)
    with pytest.raises(Problem):
        find_claude()


@windows_only
def test_a_batch_file_is_given_nothing_that_cmd_would_run():
    with pytest.raises(Problem):
        system.require_plain_arguments(["claude.cmd", "--resume", "a&calc"])
