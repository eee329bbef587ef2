"""Listing, scope and search, and an index that follows the store whatever happens to either."""

import json
import os
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from ckpt_tui.store.index import catalog as catalog_module
from ckpt_tui.store.index import indexer
from ckpt_tui.store.index.catalog import Catalog
from ckpt_tui.store.index.grouping import grouped
from tests.support import COMMAND, commit, edited, git, mark_running, new_stage, posix_only, rewrite


def titles(cli, *arguments):
    return [row["title"] for row in cli.json("sessions", *arguments)]


def asked(places, folder, prompt, **more):
    folder.mkdir(parents=True, exist_ok=True)
    stage = new_stage(places, folder, prompt, **more)
    stage.prompt(prompt)
    stage.reply("Done.")
    return stage


def test_rows_are_newest_first_with_their_facts(places, shop, cli):
    asked(places, shop, "Newer", hours_ago=1, branch="auth")
    running = asked(places, shop, "Older", hours_ago=5)
    mark_running(places, running.id, shop, kind="bg")
    rows = [(r["title"], r["branch"], r["message_count"], r["running"], r["background"]) for r in cli.json("sessions")]
    assert rows == [("Newer", "auth", 2, False, False), ("Older", "main", 2, True, True)]


def test_sessions_that_end_at_one_moment_keep_their_order_however_they_were_indexed(places, stage):
    stage.prompt("Hello")
    catalog = Catalog(places)
    for name in ("b", "c", "a"):
        shutil.copy2(stage.transcript, stage.transcript.with_stem(name))
        catalog.refresh()
    assert [row.id for row in catalog.sessions()] == sorted(["a", "b", "c", stage.id])


def test_scope_widens_to_worktrees_and_projects_and_narrows_to_the_branch(places, shop, home, cli, monkeypatch):
    commit(shop)
    git(shop, "worktree", "add", "-qb", "side", home / "side")
    asked(places, shop / "src", "In a subfolder", hours_ago=1)
    asked(places, shop, "On another branch", hours_ago=2, branch="old")
    asked(places, home / "side", "In the worktree", hours_ago=3, branch="side")
    asked(places, home / "shop-2", "Next door", hours_ago=4)
    monkeypatch.chdir(shop / "src")
    assert titles(cli) == ["In a subfolder", "On another branch"]
    assert titles(cli, "--branch") == ["In a subfolder"]
    assert titles(cli, "--worktrees")[2:] == ["In the worktree"]
    assert titles(cli, "--all")[2:] == ["In the worktree", "Next door"]


def test_two_folders_whose_names_encode_alike_are_two_projects(places, home, cli, monkeypatch):
    one, other = asked(places, home / "価格", "Prices"), asked(places, home / "在庫", "Stock")
    assert one.transcript.parent == other.transcript.parent
    monkeypatch.chdir(home / "在庫")
    assert titles(cli) == ["Stock"]


def test_the_title_is_the_name_or_else_the_first_real_prompt(stage, cli):
    stage.message("user", "<local-command-caveat>Ignore these.</local-command-caveat>", isMeta=True)
    stage.message("user", "<command-name>/clear</command-name>\n<command-args></command-args>")
    picture = {"type": "image", "source": {"type": "base64", "data": "A" * 3_000_000}}
    stage.message("user", [picture, {"type": "text", "text": "Why is this red?"}])
    assert titles(cli) == ["Why is this red?"]
    stage.name("red button")
    stage.prompt("And now?")
    assert titles(cli) == ["red button"]


def test_forks_nest_to_any_depth_and_siblings_outlive_their_parent(stage, places):
    edited(stage).name("root")
    one, other = stage.fork("one"), stage.fork("other")
    one.prompt("First idea")
    other.prompt("Second idea", pause=200)
    one.fork("deeper").prompt("Third idea", pause=300)

    def depths():
        catalog = Catalog(places)
        catalog.refresh()
        (group,) = grouped(catalog.sessions())
        return {row.title: len(last) for row, last in group}

    assert depths() == {"root": 0, "one": 1, "other": 1, "deeper": 2}
    stage.transcript.unlink()
    assert set(depths()) == {"one", "other", "deeper"}


@pytest.fixture
def searched(stage, places, shop):
    asked(places, shop, "Something else", branch="other")
    stage.branch = "feature/vouchers"
    edited(stage, ["src/cart.py"]).name("checkout work")
    second = stage.prompt('Why does a.b("x") fail?\n消費税を上げて')
    stage.reply("First line.\nThe Café's zebrafish is 100% off.")
    return second


@pytest.mark.parametrize(
    ("query", "kind", "line"),
    [
        ("CHECKOUT", "title", "checkout work"),
        ("vouchers", "title", "checkout work"),
        ('a.b("x")', "prompt", 'Why does a.b("x") fail?'),
        ("費税", "prompt", "消費税を上げて"),
        ("zebra", "reply", "The Café's zebrafish is 100% off."),
        ("CAFÉ'S", "reply", "The Café's zebrafish is 100% off."),
        ("%", "reply", "The Café's zebrafish is 100% off."),
        ("fail zebrafish", "reply", "The Café's zebrafish is 100% off."),
        ("cart.py", "file", "src/cart.py"),
    ],
)
def test_search_shows_the_matching_line(searched, cli, query, kind, line):
    (row,) = cli.json("sessions", "--search", query)
    assert (row["match"]["in"], row["match"]["line"].replace(os.sep, "/").endswith(line)) == (kind, True)
    assert kind in ("title", "file") or row["match"]["checkpoint"] == searched


@pytest.mark.parametrize("query", ['q"', "q OR", "NEAR(q", "q*", "^q", "q:q", "'; DROP TABLE files", "_q", "q\udcff"])
def test_no_query_is_a_syntax_error(searched, cli, query):
    assert cli.json("sessions", "--search", query) == []
    assert len(cli.json("sessions")) == 2


def test_a_search_that_the_next_letter_replaces_stops_early(places, shop):
    for number in range(5):
        asked(places, shop, f"Zebrafish {number}")
    catalog, answers = Catalog(places), iter([True, True, False])
    catalog.refresh()
    assert len(catalog.search("zebra")) == 5
    assert catalog.search("zebra", still_wanted=lambda: next(answers)) == []


def test_a_query_past_the_limit_is_refused(searched, cli):
    assert "at most 500 characters" in cli.run("sessions", "--search", "a" * 501).err


def test_which_sessions_touched_a_file(searched, shop, cli):
    for typed in ("cart.py", "src/cart.py", "./src/cart.py", shop / "src/cart.py"):
        assert titles(cli, "--touched", typed) == ["checkout work"]
    assert titles(cli, "--touched", "art.py") == []


def test_only_appended_bytes_are_read_again(stage, places):
    catalog, amounts = Catalog(places), []
    edited(stage).reply("x" * 100_000)
    catalog.refresh()
    before = stage.transcript.stat().st_size
    stage.prompt("One more")
    assert catalog.refresh(progress=lambda done, total: amounts.append(done) or True)
    assert amounts == [stage.transcript.stat().st_size - before]
    assert [hit.line for _, hit in catalog.search("more")] == ["One more"]
    assert not catalog.refresh()


def test_a_line_that_is_still_being_written_counts_once_it_is_whole(stage, cli):
    edited(stage).prompt("Zebrafish")
    whole = stage.transcript.read_bytes()
    stage.transcript.write_bytes(whole[: whole.index(b"Zebrafish") + 4])
    assert titles(cli, "--search", "zebr") == []
    stage.transcript.write_bytes(whole)
    assert [row["unreadable_lines"] for row in cli.json("sessions", "--search", "zebrafish")] == [0]


@pytest.mark.parametrize("title", ["Make it old", "Make it much longer than it was"])
def test_a_rewritten_or_deleted_transcript_is_noticed(stage, cli, title):
    stage.prompt("Make it new")
    assert titles(cli) == ["Make it new"]
    stage.transcript.write_text(stage.transcript.read_text().replace("Make it new", title))
    assert (titles(cli), titles(cli, "--search", "new")) == ([title], [])
    stage.transcript.unlink()
    assert titles(cli) == []


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 999, lambda data: data[: len(data) // 2]])
def test_a_damaged_index_is_built_again(stage, places, cli, damage):
    edited(stage)
    cli.json("sessions")
    (index,) = places.cache.glob("*.sqlite")
    index.write_bytes(damage(index.read_bytes()))
    assert titles(cli, "--search", "new") == ["Make it new"]


def test_with_no_place_for_the_cache_it_still_lists(stage, places, cli):
    edited(stage)
    places.cache.parent.mkdir(parents=True, exist_ok=True)
    places.cache.write_text("in the way")
    assert titles(cli, "--search", "new") == ["Make it new"]


def test_a_stale_index_does_not_decide_what_a_restore_writes(stage, shop, cli):
    edited(stage, ["a.txt", "b.txt"])
    cli.json("sessions")
    rewrite(stage.transcript, stage.transcript.read_bytes().replace(b"b.txt", b"c.txt"))
    assert str(shop / "b.txt") not in cli.json("restore", stage.id, 1, "--dry-run")["restored"]


@posix_only
def test_the_index_is_private_and_safe_with_several_instances(places, shop):
    for number in range(40):
        asked(places, shop, f"Zebrafish {number}")
    command = [*COMMAND, "sessions", "--search", "zebrafish", "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert [len(json.loads(run.communicate()[0])) for run in runs] == [40] * 4
    assert {stat.S_IMODE(os.stat(path).st_mode) & 0o077 for path in [places.cache, *places.cache.iterdir()]} == {0}


def test_helper_processes_give_the_same_index(places, shop, cli, monkeypatch):
    for number in range(6):
        asked(places, shop, f"Zebrafish {number}", hours_ago=number + 1)
    monkeypatch.setattr(catalog_module, "_WORTH_HELPERS", 0)
    assert titles(cli, "--search", "zebrafish") == [f"Zebrafish {number}" for number in range(6)]


@pytest.mark.parametrize("limit", ["_FIRST_BATCH", "_MOST_WAITING_TEXT"])
def test_a_transcript_that_is_read_in_many_passes_is_indexed_whole(stage, cli, monkeypatch, limit):
    for number in range(40):
        stage.prompt(f"Step{number:02}.")
        stage.reply("Done.")
    monkeypatch.setattr(indexer, "_BATCH", 1000)
    monkeypatch.setattr(indexer, limit, 100)
    assert [row["message_count"] for row in cli.json("sessions")] == [80]
    assert all(titles(cli, "--search", f"step{number:02}") == ["Step00."] for number in range(40))


def test_following_a_session_for_long_leaves_few_segments_to_search(stage, places):
    catalog = Catalog(places)
    for number in range(100):
        stage.prompt(f"Step{number:02}.")
        catalog.refresh()
    with closing(sqlite3.connect(catalog.path)) as database:
        assert database.execute("SELECT count(DISTINCT segid) FROM texts_idx").fetchone()[0] < 32
    assert [hit.line for number in (0, 99) for _, hit in catalog.search(f"step{number:02}")] == ["Step00.", "Step99."]


def test_a_session_is_found_by_id_prefix_or_name_and_doubt_is_refused(places, shop, cli):
    one = asked(places, shop, "First")
    one.name("Checkout")
    for reference in (one.id, one.id[:5], "checkout"):
        assert cli.json("checkpoints", reference)[0]["prompt"] == "First"
    asked(places, shop, "Second").name("Checkout")
    assert "matches 2 sessions" in cli.run("checkpoints", "Checkout").err
    assert "No session" in cli.run("checkpoints", "nothing").err


def test_an_empty_scope_or_a_missing_store_says_where_it_looked(places, shop, home, cli):
    assert f"no Claude Code store at {places.client}" in cli.run("sessions").err
    asked(places, home / "elsewhere", "Hello")
    assert f"No sessions for {shop} in {places.client}; try --all" in cli.run("sessions").err
