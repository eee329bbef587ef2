"""A database's files go back together or not at all."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.restore.databases import why_in_use
from ckpt_tui.store.snapshots import scan
from tests.support import commit, configure
from tests.trees import tree_of

FILES = {"dev.db", "dev.db-wal", "dev.db-shm"}
ADD_ROWS = """
db.execute('create table if not exists t(x)')
db.executemany('insert into t values (randomblob(400))', [()] * {rows})
"""


def script(body, name, mode):
    opening = f"import os, sqlite3\ndb = sqlite3.connect({name!r})\ndb.execute('pragma journal_mode={mode}')\n"
    return [sys.executable, "-c", opening + body]


def grow(rows, name="dev.db", mode="wal", checkpoint=True):
    """Ends as a killed server does, so the log stays, with one more row in it."""
    body = ADD_ROWS.format(rows=rows) + "db.commit()\n"
    if checkpoint:
        body += "db.execute('pragma wal_checkpoint(truncate)')\n"
    body += "db.execute('insert into t values (1)')\ndb.commit()\nos._exit(0)"
    subprocess.run(script(body, name, mode), check=True)


def die_in_a_transaction():
    body = "db.execute('pragma cache_size=1')" + ADD_ROWS.format(rows=500) + "os._exit(0)"
    subprocess.run(script(body, "dev.db", "delete"), check=True)


@contextmanager
def opened(name="dev.db", mode="wal"):
    body = "db.execute('select * from t').fetchall()\nprint(flush=True)\nos.read(0, 1)\nos._exit(0)"
    with subprocess.Popen(script(body, name, mode), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as user:
        user.stdout.readline()
        yield user


def rows(name="dev.db"):
    with closing(sqlite3.connect(name)) as db:
        assert db.execute("pragma integrity_check").fetchone() == ("ok",)
        return db.execute("select count(*) from t").fetchone()[0]


def save(cli):
    cli.json("point", "save", "start", "--yes")


def go_back(cli, *flags):
    return cli.skips("point", "restore", "start", "--yes", *flags)


@pytest.mark.parametrize("name", ["dev.db", "History"])
def test_a_database_and_its_log_go_back_and_forth(shop, cli, name):
    grow(10, name)
    save(cli)
    grow(20, name)
    later = tree_of(shop)
    assert go_back(cli) == {}
    assert cli.skips("undo", "--yes") == {}
    assert tree_of(shop) == later
    assert go_back(cli) == {}
    assert rows(name) == 11


def test_a_path_takes_in_the_rest_of_its_database(shop, cli):
    grow(10)
    save(cli)
    grow(20)
    (shop / "new.txt").write_text("new")
    report = cli.json("point", "restore", "start", "--path", "dev.db-wal", "--yes")
    assert set(map(os.path.basename, report["restored"])) == FILES
    assert (shop / "new.txt").exists()
    assert rows() == 11


@pytest.mark.parametrize("command", ["restore", "revert"])
@pytest.mark.parametrize("checkpoint", [True, False])
def test_a_log_stays_if_its_database_was_left_out(hooked, shop, cli, command, checkpoint):
    hooked.put(".gitignore", b"dev.db*\n")
    grow(3000)
    with hooked.turn("Seed more rows"):
        grow(5, checkpoint=checkpoint)
        hooked.put("new.txt", b"new\n")
    skips = cli.skips(command, hooked.id, 1, "--yes", "--force")
    assert "only with dev.db" in skips["dev.db-wal"]
    assert not (shop / "new.txt").exists()
    assert rows() == 3007


def test_a_database_stays_if_its_log_is_excluded(places, shop, cli):
    configure(places, '[snapshots]\nexclude = ["*-wal"]\n')
    grow(10)
    save(cli)
    grow(20)
    assert set(go_back(cli, "--force")) >= {"dev.db", "dev.db-wal"}
    assert rows() == 32


def test_a_log_goes_back_alone_if_its_database_is_as_it_was(shop, cli):
    grow(10)
    save(cli)
    grow(5, checkpoint=False)
    os.utime("dev.db")
    assert go_back(cli) == {}
    assert rows() == 11


def test_a_database_is_not_put_back_from_git_beside_a_later_log(shop, cli):
    (shop / ".gitignore").write_text("dev.db-*\n")
    grow(10)
    commit(shop)
    grow(200)
    assert "dev.db-wal was written later" in cli.skips("audit", "--put-back", "dev.db", "--yes")["dev.db"]
    assert rows() == 212


def test_an_undo_puts_no_database_beside_a_later_log(shop, cli):
    grow(10, mode="delete")
    save(cli)
    grow(20, mode="delete")
    go_back(cli)
    grow(1, checkpoint=False)
    assert "dev.db-wal was written later" in cli.skips("undo", "--yes", "--force")["dev.db"]
    assert rows() == 13


def test_a_conflict_on_the_log_holds_the_database_until_forced(hooked, shop, cli):
    grow(10)
    with hooked.turn("Seed more rows"):
        grow(20)
    grow(1, checkpoint=False)
    before = tree_of(shop)
    assert set(cli.skips("restore", hooked.id, 1, "--yes")) == FILES
    assert tree_of(shop) == before
    assert cli.skips("restore", hooked.id, 1, "--yes", "--force") == {}
    assert rows() == 11


@pytest.mark.parametrize(("name", "mode"), [("dev.db", "wal"), ("dev.db", "delete"), ("History", "delete")])
def test_a_database_that_is_open_stays(shop, cli, name, mode):
    grow(10, name, mode)
    save(cli)
    grow(20, name, mode)
    with opened(name, mode) as user:
        who = "another program" if sys.platform == "win32" else f"process {user.pid}"
        assert who in go_back(cli, "--force", "--dry-run")[name]
        assert who in go_back(cli, "--force")[name]
        assert why_in_use([str(shop / f"{name}-wal")])
    assert why_in_use([str(shop / name)]) is None
    assert rows(name) == 32


def test_a_lock_shows_a_user_whose_process_is_hidden(shop, monkeypatch):
    grow(10)
    monkeypatch.setattr(psutil, "process_iter", list)
    with opened():
        assert "another program" in why_in_use([str(shop / "dev.db")])


@pytest.mark.parametrize("scan_notices", [True, False], ids=["today's snapshot", "an earlier release's"])
def test_a_copy_from_the_middle_of_a_transaction_stays_out(shop, cli, monkeypatch, scan_notices):
    grow(10, mode="delete")
    die_in_a_transaction()
    with monkeypatch.context() as patch:
        if not scan_notices:
            patch.setattr(scan, "copied_mid_write", lambda *arguments: [])
        save(cli)
    grow(20, mode="delete")
    reason = go_back(cli, "--force")["dev.db"]
    assert "being written" in reason
    assert ("left it out" in reason) == scan_notices
    assert rows() == 32


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_database_that_is_written_during_the_scan_is_left_out(shop, cli, monkeypatch, mode):
    grow(10, mode="delete")
    put, writes = Blobs.put, [lambda: grow(5, mode=mode, checkpoint=False)]

    def put_then_write(*arguments, **options):
        digest = put(*arguments, **options)
        if writes:
            writes.pop()()
        return digest

    monkeypatch.setattr(Blobs, "put", put_then_write)
    save(cli)
    grow(20, mode=mode)
    assert "being written" in go_back(cli, "--force")["dev.db"]
    assert rows() == 38


def test_a_copy_that_is_shorter_than_its_header_says_stays_out_but_an_undo_gives_it_back(shop, cli):
    grow(100, mode="delete")
    cli.json("point", "save", "whole", "--yes")
    os.truncate("dev.db", 8192)
    save(cli)
    cli.json("point", "restore", "whole", "--yes")
    assert "being written" in go_back(cli)["dev.db"]
    assert cli.skips("undo", "--yes") == {}
    assert os.path.getsize("dev.db") == 8192


LAYOUTS = {
    "duckdb": ("a.duckdb", "a.duckdb.wal"),
    "lmdb": ("data.mdb", "lock.mdb"),
    "leveldb": ("000005.ldb", "CURRENT", "MANIFEST-000004", "000006.log"),
    "postgres": ("base/5/1259", "global/pg_control", "pg_wal/000000010000000000000001", "pg_xact/0000"),
}


def write_all(shop, names, version):
    for name in names:
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        (shop / name).write_text(f"MANIFEST-{version}" if name == "CURRENT" else f"{name} {version}")


@pytest.mark.parametrize("names", LAYOUTS.values(), ids=LAYOUTS)
def test_other_databases_stay_whole_too(places, shop, cli, names):
    configure(places, f'[snapshots]\nexclude = ["{names[0]}"]\n')
    write_all(shop, [*names, "notes.txt"], 1)
    save(cli)
    write_all(shop, [*names, "notes.txt"], 22)
    assert set(go_back(cli, "--force")) == set(map(os.path.basename, names))


def test_postgres_stays_if_it_runs_or_was_running(shop, cli):
    write_all(shop, LAYOUTS["postgres"], 1)
    save(cli)
    write_all(shop, [*LAYOUTS["postgres"], "postmaster.pid"], 22)
    assert "server is running" in go_back(cli)["1259"]
    save(cli)
    (shop / "postmaster.pid").unlink()
    write_all(shop, LAYOUTS["postgres"], 333)
    assert "being written" in go_back(cli)["1259"]


def test_files_that_are_only_named_like_a_database_are_ordinary(places, shop, cli):
    configure(places, '[snapshots]\nexclude = ["travel", "1.log", "global/a.css"]\n')
    names = ["travel", "travel-journal", "1.log", "2.log", "global/a.css", "global/b.css"]
    write_all(shop, names, 1)
    save(cli)
    for name in names:
        (shop / name).write_text("new")
    assert set(go_back(cli)) == {"travel", "1.log", "a.css"}
