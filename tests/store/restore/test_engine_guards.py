"""Each reason not to write, at its edges: guards, groups, spellings and databases, with no evidence involved."""

import os
import struct
from dataclasses import replace

import pytest

from ckpt_tui.store.content.companions import HOT_JOURNAL, MID_WRITE, SQLITE_HEADER
from ckpt_tui.store.content.disk import Disk, current
from ckpt_tui.store.content.state import ABSENT, State
from ckpt_tui.store.restore.databases import why_in_use
from ckpt_tui.store.restore.groups import share_reasons, tie
from ckpt_tui.store.restore.guards import NOT_EMPTY, guarded
from ckpt_tui.store.restore.holds import Hold, Reason
from ckpt_tui.store.restore.plan import Item
from ckpt_tui.store.restore.spellings import one_for_each_file, other_spellings
from tests.layouts import lay_out

OLD = State.of_bytes(b"old", 0o644)
NEW = State.of_bytes(b"new", 0o644)


def item(path, target=OLD, **more):
    return Item(str(path), current(str(path)), target, **more)


def blocks(places, items, **more):
    return {os.path.basename(one.path): one.blocked for one in guarded(items, places, os.getcwd(), **more)}


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("{client}/projects/shop/s.jsonl", "transcripts or backups"),
        ("{client}/file-history/s/backup", "transcripts or backups"),
        ("{data}/blobs/v1/ab/cd", "own data"),
        ("{shop}/.GIT/config", "inside .git"),
        ("{shop}/a\0b", "not a valid path"),
        ("/shop/a" if os.name == "nt" else "C:/shop/a", "another system"),
        ("{client}/projects/shop/memory/notes.md", ""),
        ("{client}/projects-old/s.jsonl", ""),
        ("{client}/file-history.txt", ""),
        ("{data}-notes/a", ""),
        ("{shop}/rows.jsonl", ""),
    ],
)
def test_protected_places_end_where_they_should(places, shop, path, words):
    path = path.format(client=places.client, data=places.data, shop=shop).replace("/", os.sep)
    (reason,) = blocks(places, [item(path)]).values()
    assert words in reason and bool(reason) == bool(words)


def test_links_and_read_only_files_are_written_only_where_that_is_allowed(places, shop):
    lay_out(shop, {"hard": "new", "locked": "new", "private": "new"})
    os.link(shop / "hard", shop / "twin")
    (shop / "soft").symlink_to("hard")
    (shop / "locked").chmod(0o555)
    (shop / "private").chmod(0o600)
    items = [item(shop / name) for name in ("hard", "locked", "private", "soft")]
    paths = {one.path for one in items}
    assert [bool(reason) for reason in blocks(places, items).values()] == [True, True, False, True]
    assert [bool(reason) for reason in blocks(places, items, replaceable=paths).values()] == [False, True, False, False]
    assert not any(blocks(places, items, replaceable=paths, ours=paths).values())


@pytest.mark.parametrize(
    "inner", [{"target": OLD}, {"target": ABSENT, "holds": (Hold(Reason.UNSAFE, "held"),)}], ids=["stays", "held"]
)
@pytest.mark.parametrize(("target", "reason"), [(OLD, "a folder is in the way"), (ABSENT, NOT_EMPTY)])
def test_a_folder_goes_only_if_all_that_is_in_it_does(places, shop, inner, target, reason):
    lay_out(shop, {"d/sub/a": "new"})
    items = [item(shop / "d", target), item(shop / "d/sub/a", **inner)]
    assert blocks(places, items, replaceable={str(shop / "d")})["d"] == reason
    items[1] = item(shop / "d/sub/a", ABSENT)
    assert blocks(places, items, replaceable={str(shop / "d")})["d"] == ""
    (shop / "d/link").symlink_to("sub")
    assert blocks(places, items, replaceable={str(shop / "d")})["d"] == reason


@pytest.mark.parametrize("groups", [["ab", "cd", "bc"], ["abc", "dc"], ["da", "b", "cb", "ab"]])
def test_groups_that_share_a_path_become_one_even_if_tied_apart(groups):
    items = [Item(name, NEW, OLD) for name in "abcdef"]
    at_once = tie(items, groups)
    for group in groups:
        items = tie(items, [group])
    for tied in (items, at_once):
        assert len({one.together for one in tied[:4]} - {None}) == 1 and tied[0].together
        assert [one.together for one in tied[4:]] == [None, None]


@pytest.mark.parametrize("kind", [Reason.UNSAFE, Reason.OTHERS_WORK, Reason.UNCERTAIN])
def test_a_reason_holds_back_its_whole_group_and_no_other(kind):
    items = tie([Item(name, NEW, OLD) for name in "abcde"], ["ab", "cd"])
    items[1] = items[1].held(kind, "why")
    shared = share_reasons(items)
    assert [one.words_for(kind.lift) for one in shared] == ["it goes back only with b: why", "why", "", "", ""]
    assert shared[0].reason == "it goes back only with b: why"


class LowerCaseDisk(Disk):
    def spelling(self, path):
        return path.lower()


def merged(items, exactly=()):
    return one_for_each_file(items, LowerCaseDisk(), exactly)


@pytest.mark.parametrize("kind", [Reason.UNSAFE, Reason.OTHERS_WORK, Reason.UNCERTAIN])
@pytest.mark.parametrize("held", [0, 1])
def test_a_reason_under_either_spelling_holds_the_one_file(kind, held):
    items = [Item("/a", NEW, ABSENT), Item("/A", NEW, OLD)]
    items[held] = items[held].held(kind, "why")
    assert merged(items) == [Item("/A", NEW, OLD, found_as="/a").held(kind, "why")]


@pytest.mark.parametrize(
    ("items", "exactly", "outcome"),
    [
        ([Item("/A", NEW, ABSENT)], ["/A"], []),
        ([Item("/A", NEW, ABSENT)], [], [Item("/a", NEW, ABSENT)]),
        ([Item("/A", NEW, ABSENT), Item("/a", NEW, ABSENT)], ["/A", "/a"], [Item("/a", NEW, ABSENT)]),
        ([Item("/A", NEW, ABSENT), Item("/a", NEW, OLD)], [], [Item("/a", NEW, OLD)]),
        ([Item("/A", NEW, OLD)], [], [Item("/a", NEW, OLD)]),
        ([Item("/A", NEW, NEW)], ["/A"], [Item("/A", NEW, NEW, found_as="/a")]),
        ([Item("/a", NEW, NEW)], ["/a"], []),
        ([Item("/aB", NEW, None), Item("/Ab", NEW, OLD)], [], [Item("/ab", NEW, OLD)]),
        ([Item("/a", NEW, ABSENT), Item("/A", NEW, None)], [], [Item("/A", NEW, None, found_as="/a")]),
    ],
)
def test_two_spellings_never_cost_the_file(items, exactly, outcome):
    assert merged(items, exactly) == outcome


def test_the_groups_of_two_spellings_become_one():
    items = tie([Item(path, NEW, OLD) for path in ("/a", "/A", "/b", "/c", "/d")], [["/a", "/b"], ["/A", "/c"]])
    groups = {one.path: one.together for one in merged(items)}
    assert groups["/a"] == groups["/b"] == groups["/c"] != groups["/d"] and len(groups) == 4


def test_other_spellings_are_those_that_the_disk_takes_for_the_same():
    assert other_spellings({"/a", "/B"}, ["/A", "/a", "/b", "/c"], LowerCaseDisk()) == {"/A": "/a"}


def sqlite(size, *, pages, page_size=4096, counted_at=7):
    head = SQLITE_HEADER + struct.pack(">H6xII60xI4x", page_size, 7, pages, counted_at)
    return State.of_bytes(head.ljust(size, b"\0"), 0o644)


@pytest.mark.parametrize(
    ("copies", "is_torn"),
    [
        ({"d.db": sqlite(8192, pages=2)}, False),
        ({"d.db": sqlite(4096, pages=2)}, True),
        ({"d.db": sqlite(100, pages=1)}, True),
        ({"Cookies": sqlite(4096, pages=2)}, True),
        ({"d.db": sqlite(4096, pages=1, page_size=1)}, True),
        ({"d.db": sqlite(4096, pages=2, counted_at=6)}, False),
        ({"d.db": sqlite(4096, pages=2), "d.db-wal": OLD}, False),
        ({"d.db": sqlite(4096, pages=2), "d.db-wal": State.of_bytes(b"", 0o644)}, True),
        ({"d.db": OLD, "d.db-journal": State.of_bytes(HOT_JOURNAL, 0o644)}, True),
        ({"d.db": OLD, "d.db-journal": OLD}, False),
        ({"d.db": State.of_bytes(b"\1" * 4096, 0o644)}, False),
        ({"pg/global/pg_control": OLD, "pg/postmaster.pid": OLD}, True),
        ({"pg/global/pg_control": OLD, "pg/base/1/2": OLD}, False),
    ],
)
def test_a_torn_copy_holds_its_database_back_except_in_an_undo(places, shop, copies, is_torn):
    items = [item(shop / name, copy) for name, copy in copies.items()]
    assert set(blocks(places, items).values()) == {MID_WRITE if is_torn else ""}
    assert not any(blocks(places, [replace(one, evidence="journal") for one in items]).values())


@pytest.mark.parametrize(
    ("log", "since", "then", "words"),
    [
        ("x", 100, None, "written later"),
        ("x", 101, None, ""),
        ("", 0, None, ""),
        ("x", 101, ABSENT, "written later"),
        ("x", 0, State.of_bytes(b"x", 0o644), ""),
        ("", 0, ABSENT, ""),
        ("x", 101, "too large", "left out: too large"),
    ],
)
def test_a_log_that_stays_must_be_as_it_was_then(places, shop, log, since, then, words):
    lay_out(shop, {"d.db": "new", "d.db-shm": "scratch", "d.db-wal": log, "d.db-journal": ""})
    os.utime(shop / "d.db-wal", (100, 100))
    earlier = {str(shop / "d.db-wal"): then, str(shop / "d.db-journal"): ABSENT}.__getitem__ if then else None
    reason = blocks(places, [item(shop / "d.db")], since=since, earlier=earlier)["d.db"]
    assert words in reason and bool(reason) == bool(words)


def test_a_database_with_no_telling_name_is_found_by_its_log_or_by_what_is_there(places, shop):
    lay_out(shop, {"a\u00e9": "x", "other": "x"})
    (shop / "History").write_bytes(sqlite(512, pages=1, page_size=512).read())
    (shop / "Large").write_bytes(sqlite(4096, pages=1).read())
    names = ["History", "History-wal", "Large", "other", "other-wal"]
    found = [
        (one.database, bool(one.together)) for one in guarded([item(shop / name) for name in names], places, str(shop))
    ]
    history, large = (str(shop / "History"), True), (str(shop / "Large"), True)
    assert found == [history, history, large, (None, False), (None, False)]


def test_any_file_of_a_running_postgres_is_in_use_and_no_other(places, shop):
    lay_out(shop, dict.fromkeys(["pg/global/pg_control", "pg/postmaster.pid", "pg/base/1/2", "src/global/a"], "new"))
    held = blocks(places, [item(shop / "pg/base/1/2"), item(shop / "src/global/a")])
    assert "running" in held["2"] and not held["a"]
    assert why_in_use([str(shop / "pg/base/1/2")]) == held["2"]
    assert why_in_use([str(shop / "src/global/a")]) is None
