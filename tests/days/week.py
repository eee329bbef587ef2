"""Days of several sessions, one after another, with the log asked for after every step."""

import shutil
import time
from contextlib import closing
from unittest.mock import patch

from ckpt_tui.store.base.places import Places
from ckpt_tui.store.history import project
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.log import Log, entries_since
from tests.days.day import Day
from tests.store.live_day import LiveSession

_REWRITES = (
    "git commit -q --amend -m Amended",
    "git add -A && git commit -qm Mine; git rebase -q --force-rebase --root",
    "git reflog expire --expire=now --all && git gc -q --prune=now",
    "echo '*.md' >> .gitignore",
)


def told(entries):
    """All that is shown of them."""
    return [
        (
            (one.kind, one.id, one.author, one.title, one.before, one.after, one.command, one.is_dated),
            [(touch.path, touch.action, touch.moved_from, touch.actor.author, touch.time) for touch in one.files],
        )
        for one in entries
    ]


def planned(plan):
    return [(item.path, item.action, item.target, item.certainty, item.holds, item.author) for item in plan.items]


class Week(Day):
    """`faults` has each log that differs from a new cache's, and each rewind that differs when all sessions are read.

    `page_faults` has each part of the log that differs from the whole.
    """

    def __init__(self, places, folder, seed, mix, *, hooks=False, sessions=6):
        self.faults, self._earlier = [], []
        super().__init__(places, folder, seed, mix, hooks=hooks)
        for number in range(sessions):
            self._begin_a_session(seed, number)
            for _ in range(self.random.randint(1, 2)):
                self._turn(self.session)
                self._compare("after a prompt")
                self._between_prompts()
                self._compare("after a pause")
        self._compare("asked again")
        self._compare_rewinds()
        self._damage_the_cache()
        self._compare("with a damaged cache")
        faults, self.faults = self.faults, []
        self._compare_pages()
        self.faults, self.page_faults = faults, self.faults

    def _begin_a_session(self, seed, number):
        if self.has_git:
            time.sleep(1.02 - time.time() % 1)  # git counts whole seconds, and no person is that quick
            self.session.by_hand(self.random.choice([*_REWRITES, *["git add -A && git commit -qm Mine"] * 6, "true"]))
        self._earlier.append(self.session)
        self.session, self.rival = (
            LiveSession(self.places, self.project, (seed, number, who), hooks=self.hooks) for who in ("main", "rival")
        )
        self.session.log = self.rival.log = self.log
        self.session.around_commands = self.rival.around_commands = True

    def _ask(self, question, *, afresh=False):
        places = self.places
        if afresh:
            places = Places(
                places.client, places.data, self.project.with_name("new cache"), places.config, places.codex
            )
            shutil.rmtree(places.cache, ignore_errors=True)
        with closing(Log(Chronicle(places, str(self.project)))) as log:
            return question(log, str(self.project))

    def _compare(self, when):
        self._expect(told(self._ask(Log.of_folder, afresh=True)), told(self._ask(Log.of_folder)), when)

    def _compare_pages(self):
        whole = self._ask(Log.of_folder, afresh=True)
        for count in (1, 2, 3, 5):
            page = self._ask(lambda log, root, count=count: log.latest_in(root, count))
            self._expect(told(whole[:count]), told(page), f"-n {count}")
        for since in (entry.time for entry in whole[1:8:2]):
            recent = self._ask(lambda log, root, since=since: log.of_folder(root, since))
            self._expect(told(entries_since(whole, since)), told(entries_since(recent, since)), f"--since {since}")

    def _compare_rewinds(self):
        for session in self._earlier[:3]:
            with patch.object(project, "MANY", 1):
                sparing = planned(session.rewind(1))
            self._expect(planned(session.rewind(1)), sparing, f"a rewind of {session.id[:4]}")

    def _damage_the_cache(self):
        for index in self.places.cache.glob("*.sqlite"):
            index.write_bytes(index.read_bytes().replace(b"changed", b"created"))

    def _expect(self, expected, found, when):
        if expected != found:
            missing, extra = (
                [one for one in expected if one not in found],
                [one for one in found if one not in expected],
            )
            self.faults.append(f"{when}, at line {len(self.log)}:\n  lacks {missing}\n  has {extra}")
