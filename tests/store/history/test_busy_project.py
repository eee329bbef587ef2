"""In a project with many sessions, a question reads those that bear on it, and no cache changes its answer."""

import shutil

import pytest

from ckpt_tui.store.evidence import sessions
from ckpt_tui.store.history import project
from ckpt_tui.store.index.catalog import Catalog
from tests.driving import use
from tests.support import commit, edited, git, new_stage

pytestmark = pytest.mark.slow

SESSIONS = 24


def work(places, shop, number, hours_ago):
    """Each session edits the same file and one of its own, and commits."""
    stage = new_stage(places, shop, number, hours_ago)
    stage.keeps_backups = False
    stage.name(f"Session {number}")
    stage.prompt(f"Task {number}.1")
    stage.edit("busy.py", f"step = {number}\n", f"step = {number + 1}\n")
    stage.prompt(f"Task {number}.2")
    stage.shell("python3 tools/report.py")
    stage.prompt(f"Task {number}.3")
    stage.write(f"own/{number}.py", f"own = {number}\n")
    commit(shop, stage.clock + 1.5)
    stage.shell("git add -A && git commit -qm Work")
    return stage


@pytest.fixture
def month(places, shop, stage):
    stage.put("busy.py", b"step = 0\n")
    stage.put("quiet.py", b"quiet = 0\n")
    commit(shop, stage.clock - 100 * 3600)
    return [work(places, shop, number, 100 - number) for number in range(SESSIONS)]


@pytest.fixture
def opened(monkeypatch):
    """The transcripts that were read besides the one that was asked about."""
    seen, open_session = set(), sessions.open_session

    def noting(places, transcript, **more):
        seen.add(transcript)
        return open_session(places, transcript, **more)

    monkeypatch.setattr(sessions, "open_session", noting)
    return seen


def test_a_page_of_the_log_reads_only_its_own_sessions(month, cli, opened):
    page = cli.json("log", "-n", "5")
    assert opened == {str(stage.transcript) for stage in month[-2:]}
    whole = cli.json("log")
    assert (page, len(whole)) == (whole[:5], 3 * SESSIONS)
    assert cli.json("log", "-n", "2", "--search", "own/3.py") == [whole[-12]]
    assert cli.json("log", "--since", f"{month[-3].id}:3") == whole[:7]


def test_the_whole_log_is_the_same_from_a_cold_warm_stale_or_damaged_cache(month, places, shop, cli, opened):
    def check(reads_at_most=SESSIONS + 2):
        opened.clear()
        found = cli.json("log")
        assert len(opened) <= reads_at_most
        kept = shutil.move(places.cache, shop.with_name("kept"))
        assert found == cli.json("log")
        shutil.rmtree(places.cache)
        shutil.move(kept, places.cache)
        return found

    cold = check()
    assert check(reads_at_most=1) == cold
    month[-1].prompt("One more")
    month[-1].edit("busy.py", "step", "steps")
    month[-1].edit("busy.py", "steps", "step")
    assert check(reads_at_most=1)[1:] == cold
    work(places, shop, SESSIONS, 50)
    check(reads_at_most=2)

    (shop / "quiet.py").write_text("mine = 1\n")
    assert check()[0]["author"] == "outside"
    commit(shop)
    git(shop, "rebase", "-q", "--force-rebase", "--root")
    check()
    git(shop, "reflog", "expire", "--expire=now", "--all")
    git(shop, "gc", "-q", "--prune=now")
    check()
    month[3].transcript.unlink()
    check()
    (index,) = places.cache.glob("*.sqlite")
    assert b"created" in index.read_bytes()
    index.write_bytes(index.read_bytes().replace(b"created", b"deleted"))
    check()


def test_a_rewind_of_an_old_session_reads_few_and_plans_the_same(month, shop, cli, opened, monkeypatch):
    rewind = "restore", month[0].id, "1", "--dry-run"
    plan = cli.json(*rewind)
    assert len(opened) <= 4
    assert plan["deleted"] == [str(shop / "own" / "0.py")]
    assert cli.skips(*rewind) == {"busy.py": f'changed since, by "Session {SESSIONS - 1}"'}
    monkeypatch.setattr(project, "MANY", 1000)
    assert cli.json(*rewind) == plan


@pytest.mark.parametrize("how", ["moved", "changed by a script"])
def test_a_later_session_that_matters_to_a_rewind_is_read(how, month, places, shop, cli, monkeypatch):
    stage = new_stage(places, shop, "later", 60)
    stage.prompt("Tidy up")
    if how == "moved":
        (shop / "own/0.py").rename(shop / "moved.py")
        stage.shell("mv own/0.py moved.py")
    else:
        stage.clock += 1
        stage.put("own/0.py", b"generated = 1\n")
        stage.clock -= 1
        stage.shell("python3 tools/generate.py")
    commit(shop, stage.clock + 5)
    work(places, shop, SESSIONS, 50)
    rewind = "restore", month[0].id, "1", "--dry-run"
    plan = cli.json(*rewind)
    monkeypatch.setattr(project, "MANY", 1000)
    assert cli.json(*rewind) == plan


def test_the_timeline_shows_its_first_diff_and_then_the_rest(month, places, shop):
    async def scene(user):
        await user.press("ctrl+t")
        await user.wait_for(f"own = {SESSIONS - 1}")
        await user.press("end")
        await user.wait_for("step = 1")

    use(places, shop, scene)


def test_a_session_of_another_project_counts_whether_or_not_it_was_indexed(stage, places, shop, cli):
    edited(stage)
    visitor, stranger = (new_stage(places, shop.with_name(name), name, 5) for name in ("blog", "wiki"))
    edited(stranger)
    edited(visitor).edit(str(shop / "a.txt"), "new", "newer")
    log = cli.json("log", "a.txt")
    assert [entry["session_id"] for entry in log] == [visitor.id, stage.id]
    assert {row.id for row in Catalog(places).sessions()} == {visitor.id, stage.id}
    stranger.clock = visitor.clock + 60
    stranger.prompt("Go over there")
    stranger.edit(str(shop / "a.txt"), "newer", "newest")
    assert cli.json("log", "a.txt")[0]["session_id"] == stranger.id
