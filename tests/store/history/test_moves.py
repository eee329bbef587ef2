"""The only copy of a file that was moved in stays; what the session made, or moved within the project, goes."""

import os
import shutil
import sys
import time

import pytest

from ckpt_tui.app.demo.stage import hunks
from ckpt_tui.store.base.system import birth_time
from tests.store.evidence.test_evidence import shell_with_diff
from tests.support import commit, configure, posix_only
from tests.trees import tree_of

pytestmark = posix_only
SIGNED = "signed by both parties\non the first of May\n"
LOOP = 'for f in ../inbox/*; do mv "$f" docs/; done'
PYTHON = f"""{sys.executable} -c 'import shutil; shutil.move("../inbox/deal.txt", "docs")'"""
# Nothing in its words shows that it moves files.
OPAQUE = "../filer"
# As an editor does it: the result is a new file, with new times.
REPLACE = "perl -pi -e s/May/June/"


def place(path, text=SIGNED):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (time.time() - 86400,) * 2)
    time.sleep(0.03)  # past the slack between a file's clock and ours


@pytest.fixture(autouse=True)
def inbox(home, shop):
    place(shop / "docs/index.md", "An index\n")
    (home / "filer").write_text("#!/bin/sh\nm=m; ${m}v ../inbox/deal.txt docs\n")
    (home / "filer").chmod(0o755)
    (home / "file.py").write_text("import os\nos.rename('../inbox/deal.txt', 'docs/deal.txt')\n")
    place(home / "inbox/deal.txt")


def survives(shop):
    return any("signed" in path.read_text() for path in shop.rglob("*.txt"))


def went_back(source):
    return source.exists() and source.read_text() == SIGNED


def needs_birth_times(shop):
    if birth_time(str(shop)) is None:
        pytest.skip("this disk keeps no birth times")


@pytest.mark.parametrize("command", ["restore", "revert"])
@pytest.mark.parametrize(
    "move",
    [
        LOOP,
        OPAQUE,
        "mv ../inbox docs/",
        "cp ../inbox/deal.txt docs && rm ../inbox/deal.txt",
        "cp -p ../inbox/* docs && rm -r ../inbox",
        "mv ../inbox/deal.txt docs/index.txt",
        f"mv ../inbox/* docs; {REPLACE} docs/deal.txt",
        f"mv ../inbox in; {REPLACE} in/deal.txt; mv in/deal.txt docs/renamed.txt",
        f"{LOOP}; {REPLACE} docs/deal.txt",
        f"{LOOP}; sed s/May/June/ docs/deal.txt > t; mv t docs/deal.txt",
        f"find ../inbox -type f -exec mv {{}} docs \\; ; {REPLACE} docs/*.txt",
        f"echo ../inbox/* | xargs -I % mv % docs; {REPLACE} docs/deal.txt",
        f"{PYTHON}; {REPLACE} docs/deal.txt",
        f"{sys.executable} ../file.py; {REPLACE} docs/deal.txt",
    ],
    ids=lambda move: move.replace(sys.executable, "python"),
)
@pytest.mark.slow
def test_an_only_copy_stays_or_goes_back_whatever_moved_it(hooked, home, shop, cli, move, command):
    with hooked.turn("File the inbox"):
        hooked.sh(move)
        hooked.write("docs/new.md", "New\n")
        hooked.edit("docs/new.md", "New", "Newer")
        hooked.sh("echo made > docs/made.md")
    skips = cli.skips(command, hooked.id, 1, "--yes")
    assert survives(shop) if skips else went_back(home / "inbox/deal.txt")
    assert [path.name for path in shop.rglob("*.md")] == ["index.md"]


def test_force_deletes_it_and_after_an_undo_it_is_spared_again(hooked, shop, cli):
    hooked.run(OPAQUE)
    cli.json("restore", hooked.id, 1, "--yes", "--force")
    assert not survives(shop)
    cli.json("undo", "--yes")
    assert "deal.txt" in cli.skips("restore", hooked.id, 1, "--yes")


def test_the_birth_time_gives_away_one_that_was_edited_in_place(hooked, shop, cli):
    needs_birth_times(shop)
    hooked.run(f"{OPAQUE}; echo more >> docs/deal.txt")
    assert "deal.txt" in cli.skips("restore", hooked.id, 1, "--yes")


@pytest.mark.parametrize("later", ["", "; mv docs/deal.txt renamed.txt"])
def test_the_first_snapshot_gives_away_one_that_was_edited_later(hooked, shop, cli, later):
    hooked.run(OPAQUE)
    hooked.run(f"{REPLACE} docs/deal.txt{later}")
    hooked.run("mkdir kept; mv $(find . -name '*.txt') kept/final.txt")
    assert "final.txt" in cli.skips("restore", hooked.id, 1, "--yes")


def test_one_that_was_downloaded_after_the_prompt_and_moved_in_later_stays(hooked, home, shop, cli):
    hooked.run("echo made > made.md")
    (home / "inbox/deal.txt").unlink()
    (home / "inbox/deal.txt").write_text(SIGNED)
    time.sleep(0.03)
    hooked.run(OPAQUE)
    hooked.run(f"{REPLACE} docs/deal.txt")
    assert set(cli.skips("restore", hooked.id, 1, "--yes")) == {"deal.txt"}


@pytest.mark.parametrize("source", ["node_modules/deal.txt", "secret/deal.txt"])
def test_one_from_a_place_that_snapshots_leave_out_stays(places, hooked, shop, cli, source):
    configure(places, '[snapshots]\nexclude = ["secret/"]\n')
    place(shop / source)
    hooked.run(f'mv "$(echo {source} | cat)" docs/other.txt')
    assert "other.txt" in cli.skips("restore", hooked.id, 1, "--yes")


def test_one_that_was_moved_over_another_file_is_not_overwritten(hooked, shop, cli):
    place(shop / "docs/deal.txt", "a draft\n")
    hooked.run(LOOP)
    assert "moved here" in cli.skips("restore", hooked.id, 1, "--yes")["deal.txt"]
    assert survives(shop)


def test_one_that_replaced_a_file_of_the_sessions_stays(hooked, shop, cli):
    hooked.run("echo draft > docs/deal.txt")
    hooked.run("cp -p ../inbox/* docs; rm -r ../inbox")
    assert "deal.txt" in cli.skips("restore", hooked.id, 1, "--yes")


def test_two_copies_that_both_would_go_do_not_excuse_each_other(hooked, shop, cli):
    hooked.run(f"{LOOP}; cp -p docs/deal.txt twin.txt")
    cli.json("restore", hooked.id, 1, "--yes")
    assert survives(shop)


def test_another_file_that_comes_back_does_not_excuse_it(hooked, shop, cli):
    place(shop / "deal.txt", "a draft\n")
    hooked.run(f"rm deal.txt; {LOOP}; {REPLACE} docs/deal.txt")
    assert "deal.txt" in cli.skips("restore", hooked.id, 1, "--yes")


def test_one_stays_if_its_source_is_held_back(hooked, shop, cli):
    place(shop / "a.txt")
    hooked.run(f"mv a.txt b.txt; mv docs/index.md c.md; {LOOP}; mv docs/deal.txt c.txt")
    hooked.run("echo other > c.txt; mkfifo a.txt")
    assert set(cli.skips("restore", hooked.id, 1, "--yes")) >= {"a.txt", "b.txt"}
    assert (shop / "b.txt").read_text() == SIGNED


def test_one_stays_if_another_only_copy_took_its_place(hooked, home, shop, cli):
    place(shop / "docs/deal.txt", "a draft\n")
    hooked.run(f"mv docs/deal.txt draft.md; {LOOP}")
    assert set(cli.skips("restore", hooked.id, 1, "--yes")) == {"deal.txt", "draft.md"}


@pytest.mark.parametrize("edited", [False, True])
def test_a_restore_point_spares_it_too(home, shop, cli, edited):
    cli.json("point", "save", "start", "--yes")
    shutil.move(home / "inbox", shop)
    (shop / "new.md").write_text("New\n")
    if edited:
        needs_birth_times(shop)
        (shop / "inbox/deal.txt").write_text(SIGNED + "more\n")
    assert set(cli.skips("point", "restore", "start", "--yes")) == {"deal.txt"}
    assert not (shop / "new.md").exists()


def test_a_restore_point_still_spares_it_after_an_undo(home, shop, cli):
    cli.json("point", "save", "start", "--yes")
    shutil.move(home / "inbox", shop)
    cli.json("point", "restore", "start", "--yes", "--force")
    cli.json("undo", "--yes")
    assert "deal.txt" in cli.skips("point", "restore", "start", "--yes")


@pytest.mark.parametrize("command", ["restore", "revert"])
@pytest.mark.parametrize(
    "move",
    [
        LOOP,
        PYTHON,
        "mv ../inbox/* docs",
        "rsync -a --remove-source-files ../inbox/ docs/",
        "ls ../inbox/* | xargs mv -t docs",
    ],
    ids=["loop", "python", "pattern", "rsync", "xargs"],
)
def test_with_no_snapshot_it_stays_when_an_edit_follows(stage, shop, cli, move, command):
    stage.prompt("File the inbox")
    stage.put("docs/deal.txt", SIGNED.encode())
    shell_with_diff(stage, move, name="docs/deal.txt", hunks=hunks("", SIGNED, tabs=True), created=True)
    stage.edit("docs/deal.txt", "May", "June")
    stage.write("docs/new.md", "New\n")
    assert "moved here" in cli.skips(command, stage.id, 1, "--yes", "--uncertain")["deal.txt"]
    assert survives(shop)
    assert not (shop / "docs/new.md").exists()


def test_with_no_snapshot_it_stays_when_a_file_of_its_name_is_lost(stage, shop, cli):
    stage.put("old/deal.txt", SIGNED.encode())
    stage.prompt("File it")
    stage.read("old/deal.txt")
    stage.shell("chmod 644 old/deal.txt")
    (shop / "old/deal.txt").unlink()
    stage.put("docs/deal.txt", b"signed\n")
    os.utime(shop / "docs/deal.txt", (stage.clock + 3,) * 2)
    shell_with_diff(stage, "make", name="docs/deal.txt", hunks=hunks("", "signed\n", tabs=True), created=True)
    assert "it goes back only with old/deal.txt" in cli.run("restore", stage.id, 1, "--yes").out
    assert (shop / "docs/deal.txt").exists()


@pytest.mark.parametrize(
    "commands",
    [
        ["git mv src/a.txt src/b.txt"],
        ['for f in src/*; do mv "$f" docs/; done'],
        ["echo more >> src/a.txt; mv src lib"],
        [f'for f in src/*; do mv "$f" "$f.new"; done; {REPLACE} src/*.new'],
        ['for f in src/*; do mv "$f" docs/; done; echo more >> docs/a.txt'],
        [f"{REPLACE} src/a.txt", 'f=src/a.txt; mv "$f" b.txt', "echo all new > b.txt"],
        ["mv src/a.txt b.txt; git checkout -q src", "echo all new > b.txt"],
        ["echo made > new.txt", 'f=new.txt; mv "$f" newer.txt'],
        ["echo made > ../scratch; mv ../scratch new.txt"],
        ["cp ../inbox/deal.txt docs; rm src/a.txt"],
        ["cp -p src/a.txt b.txt; rm docs/index.md"],
        ["tar cf ../all.tar -C .. inbox; tar xf ../all.tar"],
        ['for f in src/*; do mv "$f" docs/; done; echo made | tee docs/made.txt'],
    ],
    ids=" / ".join,
)
def test_what_the_session_made_or_moved_within_the_project_goes(hooked, shop, cli, commands):
    place(shop / "src/a.txt")
    commit(shop)
    before = tree_of(shop)
    for command in commands:
        hooked.run(command)
    assert cli.skips("restore", hooked.id, 1, "--yes") == {}
    assert tree_of(shop) == before
