"""Over random histories, each file is restored exactly or reported as skipped."""

import os
import random
import shutil

import pytest

from ckpt_tui.app.demo.stage import hunks
from ckpt_tui.store.content.state import ABSENT, look
from tests.support import commit, new_stage, plan_of

NAMES = ("a.txt", "b.txt", "src/c.txt")
WORDS = ("x", "x", "y", "\tz", "  z", "x y", "", "é")
HISTORIES = int(os.environ.get("CKPT_HISTORIES", 150))


class History:
    """Few words and few files, so that repeated text and collisions are the rule."""

    def __init__(self, places, project, seed):
        self.random, self.project = random.Random(seed), project
        self.stage = new_stage(places, project, seed)
        self.stage.keeps_backups = self.random.random() < 0.6
        self.truths, self.edited = [], []
        # When something that left no record changed each file, as the number of prompts before it.
        self.unrecorded = {name: [] for name in NAMES}
        for name in self.random.sample(NAMES, 2):
            newline = self.random.choice(["\n", "\n", "\r\n"])
            self.stage.put(name, self.text().replace("\n", newline).encode())
            (project / name).chmod(self.random.choice([0o644, 0o755]))
        if self.random.random() < 0.5:
            commit(project, when=self.stage.clock - 10)
        for _ in range(self.random.randint(2, 5)):
            self.turn()
        self.maybe_a_person()
        for backup in sorted(self.stage.backups.glob("*")):
            if self.random.random() < 0.4:
                backup.unlink()

    def text(self):
        return "\n".join(self.random.choices(WORDS, k=self.random.randint(2, 12))) + self.random.choice(
            ["\n", "\n", "w"]
        )

    def maybe_a_person(self):
        name = self.random.choice(NAMES)
        if self.random.random() < 0.2 and (path := self.project / name).exists():
            self.stage.clock += 30
            self.stage.put(name, b"person %d " % len(self.truths) + path.read_bytes())
            self.unrecorded[name].append(len(self.truths))

    def turn(self):
        self.maybe_a_person()
        self.truths.append({name: look(str(self.project / name), fresh=True) for name in NAMES})
        self.edited.append(set())
        self.stage.prompt("Work")
        agent = self.stage.begin_subagent("Help") if self.random.random() < 0.25 else None
        for _ in range(self.random.randint(0, 3)):
            self.act(self.random.choice(NAMES), by_agent=bool(agent))
        if agent:
            self.stage.end_subagent(agent, "Done.")
        self.stage.reply("Done.")

    def act(self, name, by_agent):
        stage, path, dice = self.stage, self.project / name, self.random.random()
        before = path.read_bytes() if path.exists() else None
        if before is None or dice < 0.15:
            if before is not None:
                stage.read(name)
            stage.write(name, self.text())
        elif dice < 0.8:
            # The client makes the model read a file that something else has changed.
            if self.unrecorded[name] or self.random.random() < 0.5:
                stage.read(name)
            text = before.decode().replace("\r\n", "\n")
            start = self.random.randrange(len(text) or 1)
            old = text[start : start + self.random.randint(1, 8)] or "absent"
            new = self.random.choice([*WORDS, "x\ny", "q"])
            if old != new:
                stage.edit(name, old, new, everywhere=self.random.random() < 0.2, large=self.random.random() < 0.4)
        else:
            after = None if dice < 0.87 else before.replace(b"x", b"sed")
            use = stage.call("Bash", {"command": f"rm {name}" if after is None else f"sed -i s/x/sed/g {name}"})
            path.unlink() if after is None else stage.put(name, after)
            changed = hunks(before.decode(), (after or b"").decode(), tabs=True)
            file = {"filePath": str(path), "hunks": changed, "deleted": after is None}
            recorded = after != before and not by_agent and self.random.random() < 0.6
            stage.result(use, "", {"bashEditDiff": {"files": [file]}} if recorded else {})
        if (path.read_bytes() if path.exists() else None) != before:
            self.edited[-1].add(name)

    def may_be(self, name, prompt):
        """A person's edit that came after the prompt, and before anything recorded the file, rightly stays."""
        first_touch = next((n for n in range(prompt, len(self.truths)) if name in self.edited[n]), len(self.truths))
        later = [*self.truths, {name: look(str(self.project / name), fresh=True)}]
        return [later[prompt][name], *(later[n][name] for n in self.unrecorded[name] if prompt < n <= first_touch)]


@pytest.mark.slow
@pytest.mark.parametrize("batch", range(5))
def test_each_file_is_restored_exactly_or_reported(places, home, batch):
    exact = changed = 0
    for seed in range(batch, HISTORIES, 5):
        (project := home / f"project-{seed}").mkdir()
        history = History(places, project, seed)
        for prompt in range(len(history.truths)):
            plan = plan_of(places, history.stage, prompt + 1)
            items, written = {item.path: item for item in plan.items}, plan.chosen(force=True)
            for name in NAMES:
                path, allowed = str(project / name), history.may_be(name, prompt)
                now, where = look(path, fresh=True), f"seed {seed}, prompt {prompt + 1}, {name}"
                if path in written:
                    target, mode_is_a_guess = items[path].target, "mode was not recorded" in items[path].note
                    assert target in allowed or (mode_is_a_guess and target.digest in [s.digest for s in allowed]), (
                        where
                    )
                elif path not in items:
                    assert now in allowed or any(name in mention.command for mention in plan.unreached), where
                changed += now != allowed[0]
                exact += path in written and (items[path].target or ABSENT) == allowed[0]
        shutil.rmtree(project, ignore_errors=True)  # Windows keeps git's read-only files
    assert exact > changed / 2, "skipping everything would be safe, and useless"


def shell_with_diff(stage, command, **file):
    use = stage.call("Bash", {"command": command})
    file["filePath"] = str(stage.project / file.pop("name"))
    stage.result(use, "", {"bashEditDiff": {"files": [file]}})


def test_a_file_that_only_stopped_being_ignored_is_not_deleted_as_new(stage, shop, cli):
    stage.put(".env", b"KEY=1\n")
    stage.prompt("Ignore nothing")
    shell_with_diff(stage, "echo > .gitignore", name=".env", hunks=hunks("", "KEY=1\n", tabs=True), created=True)
    cli.json("restore", stage.id, 1, "--yes", "--force")
    assert (shop / ".env").read_text() == "KEY=1\n"


def test_a_moved_file_that_only_its_new_place_shows_goes_back(stage, shop, cli):
    stage.put("new.bin", b"precious\n")
    stage.prompt("Rename it")
    shell_with_diff(stage, "mv old.bin new.bin", name="new.bin", hunks=hunks("", "precious\n", tabs=True), created=True)
    assert cli.skips("restore", stage.id, 1, "--yes") == {}
    assert {path.name: path.read_text() for path in shop.iterdir()} == {"old.bin": "precious\n"}


def test_a_committed_file_that_was_removed_unseen_and_written_again_is_not_deleted_as_new(stage, shop, cli):
    stage.put("a.txt", b"old\n")
    commit(shop, when=stage.clock - 10)
    stage.prompt("Start over")
    stage.shell("make clean")
    (shop / "a.txt").unlink()
    stage.write("a.txt", "new\n")
    assert "a.txt" in cli.skips("restore", stage.id, 1, "--yes", "--force")
    assert (shop / "a.txt").exists()


def test_a_command_that_ran_twice_does_not_show_which_run_made_the_change(stage, shop, cli, monkeypatch):
    monkeypatch.setattr("ckpt_tui.store.shell.sed.WINDOWS", True)  # there, sed is not played on a file with CRs
    stage.put("a.txt", b"one\r\nold\r\n")
    stage.prompt("Begin")
    stage.edit("a.txt", "one", "two")
    for prompt in ("Rename it", "Again"):
        stage.prompt(prompt)
        use = stage.call("Bash", {"command": "sed -i s/old/new/g a.txt"})
        stage.put("a.txt", b"two\r\nnew\r\n")
        stage.result(use, "", {})
    for backup in list(stage.backups.iterdir()):
        if b"two" in backup.read_bytes():
            backup.unlink()
    assert "a.txt" in cli.skips("restore", stage.id, 3, "--yes", "--force")
    assert (shop / "a.txt").read_bytes() == b"two\r\nnew\r\n"
