"""Whatever stops a restore, each file is wholly old or wholly new, and nothing is lost."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings, strategies
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.state import State
from ckpt_tui.store.plans.points import plan_point
from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.recovery import interrupted_restore
from ckpt_tui.store.restore.undo import plan_undo
from ckpt_tui.store.snapshots.points import save_point
from tests import faults
from tests.folding_disk import folding
from tests.layouts import MOVES, lay_out, moves_back, plan_for
from tests.support import COMMAND, PARTIAL, edited, new_stage, plan_of, posix_only
from tests.trees import differing, tree_of


@pytest.fixture
def states(stage, shop, home, cli):
    """The files before and after a prompt. Going back changes one, deletes one, and makes one in a new folder."""
    stage.put("kept/changed.txt", b"old\n")
    stage.put("gone/deep/removed.txt", b"old\n")
    old = tree_of(home)
    stage.prompt("Break things")
    stage.edit("kept/changed.txt", "old", "new")
    stage.write("added.txt", "new\n")
    stage.edit("gone/deep/removed.txt", "old", "new")
    stage.shell("rm -r gone")
    shutil.rmtree(shop / "gone")
    stage.reply("Done.")
    cli.json("sessions")
    return old, tree_of(home)


def assert_whole(home, old, new):
    now = tree_of(home)
    assert differing(now, old) & differing(now, new) == set()
    assert list(home.rglob("*.tmp")) == []


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("what", ["--code", "--both"])
def test_a_restore_killed_at_any_step_is_offered_for_rolling_back(states, stage, home, places, cli, what):
    old, new = states
    offers = 0
    for step in itertools.count():
        shutil.rmtree(places.data, ignore_errors=True)
        killed = faults.killed_at(step, lambda: cli.run("restore", stage.id, 1, what, "--yes"))
        next_start = cli.run("history")
        assert_whole(home, old, new)
        if tree_of(home) not in (old, new):
            assert "A restore was interrupted" in next_start.err
            offers += 1
        if cli.json("history"):
            assert cli.skips("undo", "--yes") == {}
        assert (tree_of(home), len(cli.json("sessions"))) == (new, 1)
        assert "interrupted" not in cli.run("sessions").err
        if not killed:
            break
    assert offers > 2


@pytest.mark.slow
@pytest.mark.parametrize("fault", [faults.disk_full, faults.no_permission])
def test_a_failure_at_any_step_is_reported_and_can_be_undone(states, stage, home, places, cli, fault):
    old, new = states
    statuses = set()
    for step in itertools.count():
        shutil.rmtree(places.data, ignore_errors=True)
        with faults.fault_at(step, fault) as reached:
            ran = cli.run("restore", stage.id, 1, "--yes")
        statuses.add(ran.status)
        cli.run("history")
        assert_whole(home, old, new)
        assert (tree_of(home) == old) == (ran.status == 0), ran
        assert ran.status == 0 or any(cause in ran.out + ran.err for cause in ("no space left", "permission denied"))
        if tree_of(home) != new:
            cli.json("undo", "--yes")
        assert tree_of(home) == new
        if len(reached) <= step:
            break
    assert statuses == {0, 1, PARTIAL}


def whole_layout(folder):
    folders = {str(path): path.stat().st_mode for path in folder.rglob("*") if path.is_dir()}
    return tree_of(folder), folders


def roll_back_from_every_step(places, shop, make_plan):
    """Kills the restore at each step. A default undo must then bring back every file, folder and mode."""
    before = whole_layout(shop)

    def carry_out(plan):
        return apply(places, plan, plan.chosen())

    for step in itertools.count():
        plan = make_plan()
        earlier = Journal(places).latest()
        killed = faults.killed_at(step, lambda plan=plan: carry_out(plan))
        interrupted_restore(places)
        if Journal(places).latest() != earlier:
            assert carry_out(plan_undo(places)).skipped == []
        assert whole_layout(shop) == before, step
        shutil.rmtree(places.unfinished.parent, ignore_errors=True)
        if not killed:
            break
    assert step > 10


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("moves", MOVES)
def test_moves_killed_at_any_step_roll_back(places, shop, moves):
    lay_out(shop, {name: name for name in moves})
    roll_back_from_every_step(places, shop, lambda: moves_back(places, shop, moves))


@posix_only
def test_folders_killed_at_any_step_roll_back(places, shop):
    lay_out(shop, {"was-a-folder": "text", "private/new": "text"})
    (shop / "private").chmod(0o700)
    (shop / "chmodded").mkdir(0o755)
    (shop / "was-a-file").mkdir(0o750)
    folder = State.of_folder(0o750)
    targets = {"was-a-folder": folder, "deep/empty": folder, "chmodded": folder, "private/new": None}
    roll_back_from_every_step(places, shop, lambda: plan_for(places, shop, targets | {"was-a-file": "text"}))


@pytest.mark.slow
@posix_only
def test_respellings_killed_at_any_step_roll_back(places, shop, cli):
    with folding(shop):
        lay_out(shop, {"Pages/a": "old", "Pages/b": "old", "button": "old"})
        point = save_point(places, str(shop), "start")
        lay_out(shop, {"pages/A": "new", "pages/b": "old", "pages/c": "new", "Button": "new"})
        roll_back_from_every_step(places, shop, lambda: plan_point(places, point))


def test_two_restores_at_once_do_not_interleave(stage, shop, cli):
    names = [f"{number}.txt" for number in range(60)]
    edited(stage, names).prompt("Again")
    for name in names:
        stage.edit(name, "new", "newer")
    runs = [subprocess.Popen([*COMMAND, "restore", stage.id, n, "--yes"], stdout=subprocess.DEVNULL) for n in "12"]
    assert {run.wait() for run in runs} <= {0, PARTIAL}
    assert {(shop / name).read_text() for name in names} in ({"old\n"}, {"new\n"})
    for entry in cli.json("history"):
        assert cli.skips("undo", entry["id"], "--yes") == {}
    assert {(shop / name).read_text() for name in names} == {"newer\n"}


FILES = strategies.sampled_from(["a.txt", "b.txt", "sub/c.txt"])


class EditsRestoresAndUndos(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        home = Path(tempfile.mkdtemp(dir=Path.home()))
        self.places, self.project = Places(*(home / name for name in ("client", "data", "cache", "config"))), home / "p"
        self.stage, self.prompts = new_stage(self.places, self.project), 0
        self.stage.put("a.txt", b"first\n")
        self.replaced = {}

    @rule(name=FILES, text=strategies.text("ab\n", max_size=4))
    def the_session_writes(self, name, text):
        self.stage.prompt("Write")
        self.stage.write(name, text)
        self.prompts += 1

    @rule(
        name=FILES, data=strategies.none() | strategies.binary(max_size=4), mode=strategies.sampled_from([0o600, 0o755])
    )
    def a_person_changes(self, name, data, mode):
        if data is None:
            (self.project / name).unlink(missing_ok=True)
        else:
            self.stage.put(name, data)
            os.chmod(self.project / name, mode)

    @precondition(lambda self: self.prompts)
    @rule(choice=strategies.integers(0, 99), force=strategies.booleans())
    def restore(self, choice, force):
        self.carry_out(plan_of(self.places, self.stage, choice % self.prompts + 1), force)

    @precondition(lambda self: self.replaced)
    @rule(choice=strategies.integers(0, 99), force=strategies.booleans())
    def undo(self, choice, force):
        self.carry_out(plan_undo(self.places, list(self.replaced)[choice % len(self.replaced)]), force)

    def carry_out(self, plan, force):
        before = tree_of(self.project)
        report = apply(self.places, plan, plan.chosen(force=force, uncertain=force))
        changed = differing(before, tree_of(self.project))
        assert {str(self.project / name) for name in changed} == {*report.restored, *report.deleted}
        if changed:
            self.replaced[report.entry_id] = {name: before.get(name) for name in changed}

    def teardown(self):
        assert [entry.id for entry in Journal(self.places).entries] == list(self.replaced)
        for entry, before in list(self.replaced.items()):
            today = tree_of(self.project)
            self.carry_out(plan_undo(self.places, entry), force=True)
            for name, state in before.items():
                # An undo leaves a file as private as someone has made it.
                as_private = state and today.get(name, "").startswith("600") and f"600{state[3:]}"
                assert tree_of(self.project).get(name) in {state, as_private or state}


@pytest.mark.slow
def test_any_bytes_that_a_restore_replaced_can_be_got_back():
    run_state_machine_as_test(EditsRestoresAndUndos, settings=settings(max_examples=30, stateful_step_count=20))
