"""Files that only a session's git status ever showed."""

import shutil

import pytest

from tests.support import commit, new_stage


@pytest.fixture
def later(places, shop):
    """A session that starts after another's program has made data/seed.csv."""
    first = new_stage(places, shop, 1, 5)
    first.put("data/README", b"Data\n")
    commit(shop, first.clock + 2)
    first.prompt("Make some data")
    first.shell("python make.py")
    first.put("data/seed.csv", b"a,b\n")
    first.put("out/report.txt", b"fine\n")
    stage = new_stage(places, shop, 2, 3)
    stage.prompt("Tidy up")
    return stage


def deleted(cli):
    return {file["path"]: (entry, file) for entry in cli.json("log", "--deleted") for file in entry["files"]}


@pytest.mark.parametrize(
    "command", ["rm data/seed.csv", "rm -f data/seed.csv", "rm -f data/*.csv", "git clean -f data", "python clean.py"]
)
def test_one_that_a_command_removed_is_listed_as_lost(later, shop, cli, command):
    seed = shop / "data" / "seed.csv"
    later.shell("chmod 600 data/seed.csv")
    later.shell(command)
    seed.unlink()
    ((entry, file),) = deleted(cli).values()
    assert (entry["command"], file["path"], file["recoverable"]) == (command, str(seed), False)
    assert "lost: " in cli.run("log", "--deleted").out and "no copy of it is known" in file["reason"]
    assert cli.json("log", str(seed))[0]["files"][0]["action"] == "deleted"
    for asked in (seed, shop):
        assert [skip["path"] for skip in cli.json("recover", str(asked), "--yes")["skipped"]] == [str(seed)]
    assert not seed.exists()


def test_one_that_a_person_removed_is_dated_by_the_next_status(later, places, shop, cli):
    (shop / "data/seed.csv").unlink()
    new_stage(places, shop, 3, 1).prompt("Where is it?")
    ((entry, _),) = deleted(cli).values()
    assert (entry["author"], entry["time_is_exact"]) == ("outside", False)
    assert entry["after"] != "now"


def test_an_untracked_folder_of_unknown_files_is_listed_by_its_name(later, shop, cli):
    later.shell("rm -rf out")
    shutil.rmtree(shop / "out")
    assert list(deleted(cli)) == [str(shop / "out")]


def test_the_rest_of_its_folder_still_comes_back(later, places, shop, cli):
    later.shell("rm -rf data")
    shutil.rmtree(shop / "data")
    new_stage(places, shop, 3, 1).prompt("Where is it?")
    report = cli.json("recover", str(shop / "data"), "--yes")
    assert report["restored"] == [str(shop / "data" / "README")]
    assert [skip["path"] for skip in report["skipped"]] == [str(shop / "data" / "seed.csv")]


@pytest.mark.parametrize("command", ["mv data/seed.csv data/kept", "mv data/*.csv out/"])
def test_one_that_was_moved_is_not_listed(later, shop, cli, command):
    later.shell(command)
    (shop / "data/seed.csv").rename(shop / ("data/kept" if "kept" in command else "out/seed.csv"))
    assert deleted(cli) == {}


def test_a_name_that_no_status_showed_is_not_listed(later, cli):
    later.shell("rm -f data/never.csv")
    assert deleted(cli) == {}
