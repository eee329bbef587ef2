"""The local history of VS Code and its relatives."""

import json
import os
import time
from urllib.parse import quote

import pytest

from ckpt_tui.store.evidence.editor import EditorSource, _hashed
from tests.store.live_day import LiveSession, files_of, install_scripts
from tests.support import RECORDED_HOME, RECORDINGS, extract, new_stage, posix_only
from tests.trees import tree_of

pytestmark = posix_only
RENAMED = "app/[slug] +é.py"


@pytest.fixture
def recorded(home):
    """What code-server wrote: two saves of `notes.md`, and one of a file that was then renamed in it."""
    extract(RECORDINGS.parent / "code-server-4.114.0.tar.xz", home)
    return home / ".local/share/code-server/User/History"


def test_a_folder_is_named_by_the_hash_of_its_uri(recorded):
    names = {path.parent.name: json.loads(path.read_text())["resource"] for path in recorded.glob("*/entries.json")}
    assert list(names) == list(map(_hashed, names.values())) != []


def test_the_saves_that_code_server_kept_come_back(recorded, home, places, shop, cli):
    stage = new_stage(places, shop, hours_ago=1)
    for path in recorded.glob("*/entries.json"):
        listed = json.loads(path.read_text().replace(RECORDED_HOME, quote(str(home))))
        for place, entry in enumerate(listed["entries"]):
            entry["timestamp"] = (stage.clock + 200 + place) * 1000
            os.utime(path.with_name(entry["id"]), (stage.clock,) * 2)
        path.write_text(json.dumps(listed))
    stage.prompt("Look around")
    stage.prompt("Start clean")
    stage.shell("rm -r notes.md app")
    kept = tree_of(recorded)
    assert {file["evidence"] for file in cli.json("restore", stage.id, "2", "--yes")["files"]} == {"editor's history"}
    assert files_of(shop) == {"notes.md": b"one\r\ntwo\r\nthree\r\n", RENAMED: b"x\nmine\n"}
    assert tree_of(recorded) == kept
    saves = EditorSource(places, str(shop)).facts(str(shop / RENAMED), since=0)
    assert len(saves) == 1, "the save from under its old name says nothing of this path"


@pytest.fixture
def session(places, shop, tools):
    install_scripts(tools)
    session = LiveSession(places, shop)
    session.put("pay.py", b"FEE = 1\n")
    session.by_hand("git init -qb main && git add -A && git commit -qm Start")
    return session


def save(places, path, text, editor=0, start="file://", *, listed=True):
    time.sleep(0.02)
    path.write_text(text)
    uri = start + quote(str(path))
    folder = places.editors[editor] / "User/History" / _hashed(uri)
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder / f"{len(list(folder.iterdir())):04}{path.suffix}"
    copy.write_text(text)
    if listed:
        entries = [{"id": copy.name, "timestamp": time.time() * 1000}]
        (folder / "entries.json").write_text(json.dumps({"version": 1, "resource": uri, "entries": entries}))
    return folder


def wipe(session):
    with session.turn():
        session.sh("git checkout -q -- . && git clean -qfd")


def test_what_git_wiped_comes_back_from_any_relative_even_before_it_is_listed(session, places, shop, cli):
    save(places, shop / "pay.py", "FEE = 1\nMINE = 1\n", editor=-1)
    save(places, shop / "my [notes].md", "two hours\n", listed=False)
    wipe(session)
    cli.json("restore", session.id, "1", "--yes")
    assert files_of(shop) == session.befores[0]


def test_a_save_during_a_command_that_names_the_file_is_the_persons(session, places, shop, cli):
    with session.turn():
        session.sh("chore pay.py", "sleep 0.4", lambda: save(places, shop / "pay.py", "FEE = 1\nMINE = 1\n"))
    assert [entry["author"] for entry in cli.json("log", "pay.py")] == ["outside"]
    cli.json("restore", session.id, "1", "--yes")
    assert "MINE" in (shop / "pay.py").read_text()


def test_a_desktops_copy_of_a_remote_file_is_of_another_machine(session, places, shop, cli):
    save(places, shop / "notes.md", "theirs\n", start="vscode-remote://ssh-remote%2Bbox")
    wipe(session)
    assert cli.json("restore", session.id, "1", "--yes")["restored"] == []


def test_doctor_lists_each_history_and_names_a_damaged_list_which_is_passed_over(session, places, shop, cli):
    folder = save(places, shop / "notes.md", "two hours\n")
    (folder / "entries.json").write_text('{"resou')
    wipe(session)
    details = [one["detail"] for one in json.loads(cli.run("doctor", "--json").out) if one["topic"] == "editors"]
    assert [str(folder.parent) in details[0], str(folder / "entries.json") in details[1]] == [True, True]
    assert cli.json("restore", session.id, "1", "--yes")["restored"] == [str(shop / "notes.md")]
