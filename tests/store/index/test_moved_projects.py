"""A project whose folder was renamed keeps its history, if it is provably the same one."""

import json
import os
import shutil
import time

import pytest

from ckpt_tui.store.base.system import birth_time
from tests.driving import use
from tests.store.live_day import LiveSession, install_scripts
from tests.support import posix_only

pytestmark = posix_only


@pytest.fixture
def session(places, shop, tools, cli):
    install_scripts(tools)
    cli.json("hooks", "install", "--yes")
    session = LiveSession(places, shop, hooks=True)
    for name in ("cart.py", "pay.py", "stock.py", "notes.md"):
        session.put(name, b"TAX = 5\n")
    session.by_hand("echo notes.md > .gitignore; git init -qb main && git add -A && git commit -qm Start")
    cli.json("point", "save", "start", "--yes")
    with session.turn():
        session.edit("cart.py", "5", "7")
        session.sh("chore", "rm notes.md")
    return session


@pytest.fixture
def market(session, shop, monkeypatch):
    monkeypatch.chdir(shop.parent)
    monkeypatch.chdir(shop.rename(shop.with_name("market")))
    return shop.with_name("market")


@pytest.mark.parametrize("first", ["sessions", "log", "restore", "hooks"])
def test_it_keeps_its_sessions_log_blame_and_snapshots(first, session, market, shop, cli):
    asks = {
        "sessions": lambda: [one["id"] for one in cli.json("sessions")] == [session.id],
        "log": lambda: [entry["prompt_number"] for entry in cli.json("log", "cart.py")] == [1],
        "restore": lambda: len(cli.json("restore", session.id, "1", "--dry-run")["restored"]) == 2,
        "hooks": lambda: cli.json("hooks", "status")["enabled"],
    }
    assert [name for name in (first, *asks) if not asks[name]()] == []
    assert cli.json("blame", "cart.py")[0]["session_id"] == session.id
    cli.json("recover", "notes.md", "--yes")
    cli.json("point", "restore", "start", "--yes")
    assert [(market / name).read_text() for name in ("notes.md", "cart.py")] == ["TAX = 5\n"] * 2
    assert not shop.exists()


def test_the_hook_follows_and_old_and_new_sessions_are_one_history(session, market, places, cli):
    later = LiveSession(places, market, hooks=True)
    with later.turn():
        later.edit("cart.py", "7", "9")
        later.sh("chore", "echo 'TAX = 0' > pay.py")
    shutil.rmtree(places.cache, ignore_errors=True)
    assert {file["evidence"] for file in cli.json("restore", later.id, "1", "--dry-run")["files"]} == {"snapshot"}
    assert [entry["session_id"] for entry in cli.json("log", "cart.py")] == [later.id, session.id]
    assert "cart.py" in cli.skips("restore", session.id, "1", "--dry-run")


def test_a_copy_is_not_followed_while_the_original_is_there(session, shop, cli, monkeypatch):
    monkeypatch.chdir(shutil.copytree(shop, shop.with_name("copy")))
    assert cli.json("sessions") == []
    assert not cli.json("hooks", "status")["enabled"]
    assert len(cli.json("log", str(shop / "cart.py"), "--root", ".")) == 1


def test_a_project_that_only_looks_alike_is_offered_and_taken_on_the_users_word(session, market, places, cli):
    for path in market.glob("*.py"):
        os.utime(path, (session.clock + 100,) * 2)
    refusal = cli.run("log")
    assert (refusal.status, f"--root {market}" in refusal.err) == (1, True)
    assert not cli.json("hooks", "status")["enabled"]
    assert cli.json("blame", "cart.py", "--root", market)[0]["session_id"] == session.id
    assert cli.json("show", f"{session.id}:1", "cart.py", "--root", market)["text"] == "TAX = 5\n"
    assert not (places.data / "moves.json").exists()


def test_a_file_that_was_saved_into_a_new_repository_proves_nothing(session, shop, cli, monkeypatch):
    (other := shop.with_name("other")).mkdir()
    (shop / "cart.py").rename(other / "cart.py")
    monkeypatch.chdir(other)
    session.project = other
    session.by_hand("sleep 1; git init -qb main && git add -A && git commit -qm New")
    shutil.rmtree(shop)
    assert cli.json("sessions") == []


def test_a_stored_move_of_version_1_is_followed(session, market, shop, places, cli):
    for path in market.glob("*.py"):
        os.utime(path, (session.clock + 100,) * 2)
    (places.data / "moves.json").write_text(json.dumps({"version": 1, "moves": {str(shop): str(market)}}))
    assert [one["id"] for one in cli.json("sessions")] == [session.id]


def test_purging_the_project_takes_what_was_stored_under_its_old_name(session, market, places, cli):
    assert cli.json("purge", "--project", market, "--yes")["sessions"] == [session.id]
    assert list(places.data.glob("snapshots/*/*.json")) == []


def test_the_app_opens_and_restores_its_sessions(session, market, places):
    async def scene(user):
        await user.press("enter")
        await user.wait_for("notes.md")
        await user.press("enter")
        await user.wait_for("Never mind")
        await user.press("3 y")
        await user.wait_for("Restored the code")

    use(places, market, scene)
    assert (market / "cart.py").read_text() == "TAX = 5\n"


def test_a_checkout_that_was_worked_in_at_the_same_time_is_another_project(places, shop, cli):
    (twin := shop.with_name("twin")).mkdir()
    theirs, ours = LiveSession(places, twin), LiveSession(places, shop)
    ours.by_hand("git init -qb main && git commit -q --allow-empty -m Start")
    time.sleep(1)  # git counts whole seconds
    with ours.turn(), theirs.turn():
        theirs.write("cart.py", "TAX = 7\n")
        ours.write("cart.py", "TAX = 9\n")
    shutil.rmtree(twin)
    assert [one["id"] for one in cli.json("sessions")] == [ours.id]


def rename(shop, monkeypatch):
    monkeypatch.chdir(shop.rename(shop.with_name("market")))
    return shop.with_name("market")


def test_an_undo_from_before_the_move_writes_in_the_new_place(session, shop, cli, monkeypatch):
    cli.json("restore", session.id, "1", "--path", "notes.md", "--yes")
    market = rename(shop, monkeypatch)
    assert cli.json("undo", "--yes")["deleted"] == [str(market / "notes.md")]
    cli.json("undo", "--yes")
    assert ((market / "notes.md").read_text(), shop.exists()) == ("TAX = 5\n", False)


def test_an_undo_never_makes_the_old_folder_again(session, shop, cli, monkeypatch):
    cli.json("restore", session.id, "1", "--yes")
    market = rename(shop, monkeypatch)
    for path in market.glob("*.*"):
        os.utime(path, (session.clock + 100,) * 2)
    assert "--root" in cli.run("undo", "--force", "--yes").err
    cli.json("undo", "--root", market, "--yes")
    assert ((market / "cart.py").read_text(), shop.exists()) == ("TAX = 7\n", False)


def test_restore_points_follow_with_no_session_and_no_hooks(shop, cli, monkeypatch):
    (shop / "cart.py").write_text("TAX = 5\n")
    cli.json("point", "save", "start", "--yes")
    market = rename(shop, monkeypatch)
    assert [point["root"] for point in cli.json("point", "list")] == [str(market)]


def test_the_renamed_folder_takes_its_history_back_from_a_copy(session, market, cli, monkeypatch):
    if birth_time(str(market)) is None:
        pytest.skip("this disk has no birth times")
    time.sleep(max(session.clock - time.time(), 0) + 0.1)
    copy = shutil.copytree(market, market.with_name("copy"))
    for folder, expected in ((copy, 1), (market, 1), (copy, 0)):
        monkeypatch.chdir(folder)
        assert len(cli.json("sessions")) == expected, folder
