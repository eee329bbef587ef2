"""How much of ten ordinary days comes back with default flags, beside the client's own rewind."""

import json
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager

from tests.benchmarks.home import CKPT, Home
from tests.benchmarks.workday import BY_HAND, MARK, PROMPTS, Day
from tests.client.lab import RELEASE, Headless, Lab
from tests.client.recorder import user_records
from tests.trees import differing, tree_of

# Nothing has been tuned on these. Whoever mends a fault that they show should pick ten others.
SEEDS = range(801, 811)


def everyday():
    for hooks in (False, True):
        tally = Counter()
        for seed in SEEDS:
            trials = _Trials(seed, tally, hooks=hooks)
            trials.blame()
            for number in range(1, PROMPTS + 1):
                trials.restore(number, with_the_client=not hooks)
        print("with hooks:" if hooks else "no hooks:", dict(tally), flush=True)


class _Trials:
    def __init__(self, seed, tally, *, hooks):
        self._home, self._tally = Home("everyday").path / "dev", tally
        self._day = Day(Lab(RELEASE, self._home), seed)
        if hooks:
            self._ask("hooks", "install", "--yes")
        self._day.play()
        self._final, self._typed = tree_of(self._home), self._typed_marks()

    def _ask(self, *arguments):
        lab = self._day.lab
        done = subprocess.run([CKPT, *map(str, arguments), "--json"], cwd=lab.work, env=lab.env, capture_output=True)
        assert done.returncode in (0, 3), done.stderr
        return json.loads(done.stdout)

    def _typed_marks(self):
        day = self._day
        return {mark for name in day.files() for mark in day.marks(name) if day.authors[mark] == BY_HAND}

    @contextmanager
    def _trial(self, who):
        """Counts the typed lines that go, and then puts everything back."""
        saved = self._home.with_name("saved")
        subprocess.run(["cp", "-a", self._home, saved], check=True)
        yield
        self._tally[f"{who}: typed lines lost"] += len(self._typed - self._typed_marks())
        shutil.rmtree(self._home)
        saved.rename(self._home)

    def restore(self, number, *, with_the_client):
        """A file counts if the session changed it from that prompt on, and no person did."""
        day, tally = self._day, self._tally
        prompts = day.prompts[number - 1 :]
        before = prompts[0]["before"]
        changed = set().union(*(differing(one["before"], one["after"]) for one in prompts))
        changed &= differing(before, self._final)
        own = {path for path in changed if not day.was_typed_in(path.removeprefix("shop/"), number)}
        tally["files"] += len(own)
        with self._trial("restore"):
            report = self._ask("restore", day.session, number, "--yes")
            missed = own & differing(tree_of(self._home), before)
            skipped = {skip["path"].removeprefix(f"{self._home}/") for skip in report["skipped"]}
            tally["restore: back"] += len(own - missed)
            tally["restore: wrong or unlisted"] += len(missed - skipped)
        shared = [path.removeprefix("shop/") for path in (changed - own) & before.keys() & self._final.keys()]
        wanted = {name: {mark for mark in day.marks(name) if day.authors[mark] < number} for name in shared}
        with self._trial("merge"):
            self._ask("restore", day.session, number, "--merge", "--yes")
            tally["shared files"] += len(shared)
            tally["merge: exact"] += sum(day.marks(name) == wanted[name] for name in shared)
        if with_the_client:
            with self._trial("client"):
                client = Headless(day.lab, "--resume", day.session)
                client.rewind_files(next(uuid for _, uuid, text in user_records(day.lab) if text == f"Prompt {number}"))
                client.close()
                tally["client: back"] += len(own - differing(tree_of(self._home), before))

    def blame(self):
        day = self._day
        for line in (line for name in day.files() if day.marks(name) for line in self._ask("blame", name)):
            if marks := MARK.findall(line["text"]):
                said = BY_HAND if line["author"] == "outside" else line["prompt_number"]
                verdict = "right" if said == day.authors[max(map(int, marks))] else "wrong"
                self._tally["blame: unknown" if line["author"] == "unknown" else f"blame: {verdict}"] += 1
