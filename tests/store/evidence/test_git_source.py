"""Git as a source of facts, on real repositories."""

import gc
import os
import random
import shlex
import subprocess
import sys
import time
from contextlib import closing

import pytest

from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.source import GitSource
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Replace
from ckpt_tui.store.facts.events import Actor, Author, Change, Gap, Observation, Reach
from ckpt_tui.store.shell.kinds import UNKNOWN
from tests import support
from tests.trees import tree_of

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes or odd names")


class Day:
    """A session whose git commands really run. Its clock moves by `step`."""

    def __init__(self, stage):
        self.stage, self.root, self.runs, self.pauses, self.step = stage, stage.project, [], [], 5
        self.git("init", "-qb", "main")

    def git(self, *arguments):
        return support.git(self.root, *arguments, when=self.stage.clock)

    def put(self, name, text):
        self.stage.put(name, text.encode())
        os.utime(self.root / name)  # git would miss a change that keeps both the size and a past time

    def commit(self, files=None):
        for name, text in (files or {"a": "a1\n", "src/b": "b1\n"}).items():
            self.put(name, text)
        return support.commit(self.root, self.stage.clock)

    def begin(self):
        self.stage.prompt("Work")
        self.stage.reply("Yes")

    def run(self, command, *, certain=True, really=True, cwd=""):
        started = self.stage.clock = self.stage.clock + self.step
        actor = Actor(Author.COMMAND, started, started + 0.01, command=command)
        for place, part in enumerate(command.split(" && "), 1):
            _, subcommand, *arguments = shlex.split(part)
            if really:
                self.git("-C", cwd, subcommand, *arguments)
            if subcommand in ("mv", "rm"):
                self.stage.shell(part)
            else:
                folder, time = str(self.root / cwd), started + place / 1000
                self.runs.append(GitRun(actor, time, folder, subcommand, tuple(arguments), certain))

    def source(self):
        return GitSource(str(self.root), load_session(str(self.stage.transcript)), self.runs, self.pauses)

    def facts(self, name):
        return self.source().facts(str(self.root / name))

    def told(self, name):
        """Such as ["=a1", "~a2", ">a1", "?>absent"]: firm, not firm, a change, and one that may not have run."""
        with closing(self.source()) as source:
            return [words for fact in source.facts(str(self.root / name)) if (words := in_words(fact))]

    def reaches(self):
        return [gap.reach for gap in self.source().gaps if gap.reach is not Reach.PAUSE]


def in_words(fact):
    version = fact.load()
    if isinstance(fact, Change):
        sign = ">" if fact.certain else "?>"
        if not isinstance(version, Replace):
            return f"{sign}unknown"
        version = version.version
        sign += "~" if Doubt.COMMITTED in version.doubts else ""
    elif version is None:
        return None
    else:
        assert fact.firm == (Doubt.COMMITTED not in version.doubts)
        assert fact.is_whole == fact.firm
        sign = "=" if fact.firm else "~"
    return sign + (version.state.read().decode().strip() if version.exists else "absent")


@pytest.fixture
def day(stage):
    return Day(stage)


def test_the_status_shows_clean_files_and_absences(day):
    day.commit({"a": "a1\n", "dirty": "1", "gone": "1", "old": "moved", "kept.log": "1", ".gitignore": "*.tmp\n"})
    day.put("dirty", "2")
    day.put("loose", "1")
    day.put("new/file", "1")
    (day.root / "gone").unlink()
    day.git("mv", "old", "é new")
    day.git("rm", "-q", "--cached", "kept.log")
    day.begin()
    assert day.told("a") == ["=a1"]
    for name in ("gone", "old", "never", "deep/never", ":colon"):
        assert day.told(name) == ["=absent"], name
    for name in ("dirty", "loose", "new/file", "new/other", "x.tmp", "kept.log", ".git/config", "loose/x"):
        assert day.told(name) == [], name
    assert day.told("é new") == ["~moved"]


def test_a_pause_follows_the_status_which_is_as_old_as_the_launch(day):
    day.commit()
    day.begin()
    (seen,), (pause,) = day.facts("a"), day.source().gaps
    first_prompt = load_session(str(day.stage.transcript)).turns[0].time
    assert pause.reach is Reach.PAUSE
    assert seen.time < pause.actor.started < pause.actor.ended < first_prompt


def test_a_status_from_before_heads_last_move_is_not_firm(day):
    day.commit()
    day.begin()
    day.put("a", "a2")
    support.commit(day.root, day.stage.clock - 30)
    assert day.told("a") == ["~a2"]
    assert day.told("never") == []


@pytest.mark.parametrize("trouble", ["not recorded", "cut short"])
def test_without_a_whole_status_nothing_is_firm(day, trouble):
    day.commit()
    day.stage.records_git_status = trouble == "cut short"
    for number in range(30):
        day.put(f"{number:080}", "")
    day.begin()
    assert (day.told("a"), day.told("never")) == (["~a1"], [])


def test_a_start_in_a_subfolder(day, places):
    day.commit({"a": "a1", "src/a": "inner", "src/b": "b1"})
    day.put("a", "a2")
    day.put("src/b", "b2")
    stage = support.new_stage(places, day.root / "src")
    stage.prompt("Work")
    source = GitSource(str(day.root / "src"), load_session(str(stage.transcript)), [], [])
    told = {name: list(map(in_words, source.facts(str(day.root / name)))) for name in ("a", "src/a", "src/b")}
    assert told == {"a": [], "src/a": ["=inner"], "src/b": []}


def test_a_repository_with_no_commit(day):
    day.put("loose", "1")
    day.begin()
    day.put("a", "a1")
    day.run("git add -A && git commit -m First")
    assert (day.told("a"), day.told("loose")) == (["=absent", "=a1"], ["=1"])


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_does_not_watch(day, flag):
    day.commit()
    day.git("update-index", flag, "a")
    day.put("a", "mine")
    day.begin()
    assert day.told("a") == ["~a1"]
    assert str(day.root / "a") in day.source().changed(0)


def test_no_absence_where_untracked_files_are_not_shown(day):
    day.commit()
    day.git("config", "status.showUntrackedFiles", "no")
    day.begin()
    assert day.told("never") == []


def test_no_absence_for_what_was_ignored_then(day):
    day.commit({".gitignore": "/secret\nbuild/\n", "src/.gitignore": "*.o\n"})
    day.begin()
    day.put(".gitignore", "later\n")
    (day.root / "src/.gitignore").unlink()
    assert [day.told(name) for name in ("secret", "build/x", "src/x.o", "later")] == [[], [], [], []]
    assert day.told("src/secret") == ["=absent"]


def test_a_dirty_gitignore_proves_nothing(day):
    day.commit({"src/.gitignore": ""})
    day.put("src/.gitignore", "secret\n")
    day.begin()
    day.put("src/.gitignore", "")
    assert (day.told("src/secret"), day.told("secret")) == ([], ["=absent"])


@posix
def test_no_absence_behind_a_link_or_in_another_repository(day):
    (day.root / "link").symlink_to("src")
    day.put("module/x", "1")
    support.commit(day.root / "module")
    day.commit()
    day.begin()
    day.git("init", "-q", "src")
    (day.root / "link").unlink()
    (day.root / "module").rename(day.root.with_name("away"))
    assert [day.told(name) for name in ("link/b", "module/x", "module", "src/c", "src")] == [[]] * 5
    assert day.facts("link")[0].load().state.shape == "link"


def test_no_absence_for_another_spelling(day):
    day.commit()
    day.git("config", "core.ignorecase", "true")
    day.begin()
    assert [day.told(name) for name in ("A", "SRC/b", "src/c")] == [[], [], ["=absent"]]


@posix
def test_modes_and_odd_names(day):
    day.put("run", "x")
    (day.root / "run").chmod(0o755)
    day.commit({" a\nb": "1\n", ".gitattributes": "*b eol=crlf\n"})
    day.begin()
    version = day.facts("run")[0].load()
    assert (version.executable, version.mode) == (True, None)
    assert day.facts(" a\nb")[0].load().data() == b"1\r\n"


def test_converted_files_come_as_checked_out_and_filtered_ones_not_at_all(day):
    rules = "*.bat eol=crlf\n*.enc filter=crypt\n"
    day.commit({".gitattributes": rules, "a.bat": "1\r\n2\r\n", "b c.bat": "3", "a.enc": "1", "a": "a1"})
    day.begin()
    source = day.source()
    for name, data in (("a.bat", b"1\r\n2\r\n"), ("b c.bat", b"3")):
        (seen,) = source.facts(str(day.root / name))
        assert (seen.load().data(), list(seen.load().doubts)) == (data, [Doubt.FORM_BORROWED])
    assert (day.told("a.enc"), day.told("a")) == ([], ["=a1"])
    day.put(".gitattributes", "")
    assert day.told("a.enc") == []


def test_attributes_that_have_changed_since(day):
    day.commit({".gitattributes": "* text\n", "a": "1\r\n"})
    day.begin()
    day.put(".gitattributes", "")
    assert Doubt.FORM_BORROWED in day.facts("a")[0].load().doubts


def test_autocrlf(day):
    day.git("config", "core.autocrlf", "input")
    day.commit({"a": "1\r\n"})
    day.begin()
    assert Doubt.FORM_BORROWED in day.facts("a")[0].load().doubts


@pytest.mark.parametrize("step", [5, 0.02])
def test_whole_commits_show_the_tree(day, step):
    day.commit()
    day.begin()
    day.step = step
    for text in ("a2", "a3", "a3", "a3", "a3"):
        day.put("a", text)
        day.run("git add -A && git commit -q --allow-empty -m Work")
    (day.root / "a").unlink()
    day.run("git add . && git commit -m Remove")
    assert day.told("a") == ["=a1", "=a2", "=a3", "=a3", "=absent"]
    assert day.told("src/b") == ["=b1"] * 3
    assert day.facts("a")[1].time == day.runs[0].time
    assert day.reaches() == [Reach.NOTHING_LIKELY] * 6


@pytest.mark.parametrize(
    ("command", "a", "b"),
    [
        ("git commit -qam Work", ["=a2"], ["=b2"]),
        ("git add src && git commit -m Work", [], ["=b2"]),
        ("git add -u && git commit -m Work", ["=a2"], ["=b2"]),
        ("git add -A && git commit -m Work a", ["~a2"], []),
        ("git add -A && git mv a c && git commit -m Work", [], ["~b2"]),
        ("git add 's*' && git commit -m Work", [], ["~b2"]),
    ],
)
def test_what_a_commit_shows(day, command, a, b):
    day.commit()
    day.begin()
    for name, text in (("a", "a2"), ("src/b", "b2"), ("new", "1")):
        day.put(name, text)
    day.run(command)
    day.git("reset", "-q")
    assert (day.told("a")[1:], day.told("src/b")[1:]) == (a, b)
    assert "=absent" not in day.told("new")[1:]


def test_a_commit_that_may_be_anothers_is_not_firm(day):
    day.commit()
    day.begin()
    day.put("a", "a2")
    day.run("git commit -am Ours")
    day.commit({"a": "a3"})
    assert day.told("a") == ["=a1", "~a2", "~a3"]


def test_a_commit_that_may_not_have_run_is_not_firm(day):
    day.commit()
    day.begin()
    day.put("a", "a2")
    day.run("git commit -am Ours", certain=False)
    assert day.told("a") == ["=a1", "~a2"]


def test_a_persons_commit_falls_in_the_pause(day):
    day.commit()
    day.begin()
    day.stage.clock = second = int(day.stage.clock) + 10
    day.pauses.append(Gap(Actor(Author.OUTSIDE, second + 0.7, second + 0.8), Reach.PAUSE))
    day.commit({"a": "a2"})
    assert day.told("a") == ["=a1", "~a2"]
    assert second + 0.7 < day.facts("a")[1].time < second + 0.8


def test_a_hard_reset(day):
    day.commit()
    day.commit({"a": "a2", "c": "c1"})
    day.begin()
    day.put("staged", "1")
    day.run("git add staged && git reset --hard HEAD~1")
    assert (day.told("a"), day.told("c")) == (["=a2", ">a1"], ["=c1", ">absent"])
    assert (day.told("staged"), day.told("other")) == (["=absent", "?>absent"], ["=absent"])
    assert day.reaches() == []


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("git checkout HEAD~1 -- src", ">b1"),
        ("git checkout HEAD^ src/b", ">b1"),
        ("git restore --source=HEAD~ src/b", ">b1"),
        ("git restore -SW src", ">b2"),
        ("git checkout old -- src", ">~b1"),
        ("git checkout v1 -- src", ">~b1"),
        ("git checkout src/b", ">~b2"),
        ("git checkout -- src", ">~b2"),
        ("git restore src", ">~b2"),
    ],
)
def test_files_taken_from_git(day, command, told):
    day.commit()
    day.git("branch", "old")
    day.git("tag", "v1")
    day.commit({"src/b": "b2"})
    day.begin()
    day.run(command)
    day.git("read-tree", "HEAD")
    assert (day.told("src/b"), day.told("a"), day.reaches()) == (["=b2", told], ["=a1"], [])


def test_a_dot_means_the_commands_folder(day):
    day.commit()
    day.begin()
    day.run("git checkout .", cwd="src", certain=False)
    assert (day.told("src/b"), day.told("a")) == (["=b1", "?>~b1"], ["=a1"])


def test_a_stash_that_stays(day):
    day.commit()
    day.begin()
    day.put("a", "a2")
    day.put("new", "n1")
    day.run("git stash -u")
    assert (day.told("a"), day.told("new")) == (["=a1", "=a2", ">a1"], ["=absent", "=n1", ">absent"])
    assert day.source().changed(0) == {str(day.root / "a"), str(day.root / "new")}


def test_a_popped_stash_is_a_gap_and_a_persons_is_not_firm(day):
    day.commit()
    day.begin()
    day.put("a", "a2")
    day.run("git stash && git stash pop")
    day.stage.clock += 9
    day.git("stash")
    assert (day.told("a"), day.told("src/b")) == (["=a1", "~a2"], ["=b1"])
    assert day.reaches() == [Reach.TRACKED_FILES] * 2


@pytest.mark.parametrize(
    ("options", "taken"),
    [("-f", "new src/new"), ("-fd", "new src/new lib/new"), ("-fx", "new src/new x.o"), ("-fX", "x.o"), ("-fdn", "")],
)
def test_cleaning(day, options, taken):
    day.commit({"a": "1", "src/b": "1", ".gitignore": "*.o\n"})
    day.begin()
    names = ["a", "new", "src/new", "lib/new", "x.o"]
    for name in names[1:]:
        day.put(name, "1")
    day.run(f"git clean {options}")
    assert [name for name in names if not (day.root / name).exists()] == taken.split()
    assert [name for name in names if "?>absent" in day.told(name)] == taken.split()


@pytest.mark.parametrize(
    "command",
    ["checkout other", "switch other", "checkout -b x other", "merge x", "pull", "apply x", "reset --keep HEAD",
     "checkout -- '*.py'", "stash -p", "reset --hard ORIG_HEAD", f"restore {UNKNOWN}", f"reset {UNKNOWN}"],
)  # fmt: skip
def test_other_writes_are_gaps(day, command):
    day.commit()
    day.begin()
    day.run(f"git {command}", really=False)
    assert (day.reaches(), day.told("a")) == ([Reach.TRACKED_FILES], ["=a1"])


@pytest.mark.parametrize(
    "command", ["add -A", "reset --soft HEAD", "reset a", "restore --staged a", "checkout -b x", "switch -c x"]
)
def test_calls_that_write_no_file(day, command):
    day.commit()
    day.begin()
    day.run(f"git {command}")
    assert (day.reaches(), day.told("a")) == ([], ["=a1"])


def test_a_reset_in_another_repository_changes_nothing_here(day):
    day.commit()
    day.begin()
    day.put("inner/x", "1")
    support.commit(day.root / "inner")
    day.run("git reset --hard", cwd="inner")
    assert day.told("a") == ["=a1"]
    assert day.source().gaps[-1].scope.folder == str(day.root / "inner")


def test_suspects_and_tracked_files(day):
    day.commit({"same": "1", "committed": "1", "edited": "1", "was dirty": "1", ".gitignore": "*.o\nbuild/\n"})
    day.put("was dirty", "2")
    day.begin()
    day.commit({"was dirty": "1", "committed": "2", "added": "1"})
    for name in ("edited", "lib/new", "x.o", "build/x"):
        day.put(name, "22")
    source = day.source()
    expected = {"was dirty", "committed", "added", "edited", "lib/new", "x.o"}
    assert source.changed(0) == {str(day.root / name) for name in expected}
    tracked = {"same", "committed", "edited", "was dirty", ".gitignore", "added"}
    assert set(source.tracked()) == {str(day.root / name) for name in tracked}
    assert str(day.root / "added") in source.tracked()
    assert str(day.root / "x.o") not in source.tracked()


@pytest.mark.parametrize("lacking", ["repository", "git", "objects"])
def test_with_nothing_to_ask_there_are_no_facts(day, monkeypatch, lacking):
    day.commit()
    day.begin()
    day.run("git pull", really=False)
    if lacking == "git":
        monkeypatch.setenv("PATH", os.devnull)
    else:
        (day.root / (".git" if lacking == "repository" else ".git/objects")).rename(day.root.with_name("away"))
    source = day.source()
    assert (day.told("a"), list(source.tracked()), source.changed(0)) == ([], [], set())
    assert day.reaches() == [Reach.TRACKED_FILES]


@pytest.mark.parametrize("how", ["closed", "dropped"])
def test_few_gits_start_and_all_end(day, monkeypatch, how):
    names = [f"lib{number % 3}/file{number}" for number in range(300)]
    day.commit({name: name for name in names})
    day.begin()
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    source = day.source()
    facts = [fact for name in names for fact in source.facts(str(day.root / name))]
    assert [fact.load().data().decode() for fact in facts if isinstance(fact, Observation)] == names
    assert len(started) <= 6
    if how == "closed":
        source.close()
    else:
        del source, facts
        gc.collect()
    assert all(process.returncode is not None for process in started)


@pytest.mark.parametrize("on_disk", [b"1\n2\n", b"1\r\n2\r\n"])
@pytest.mark.parametrize("rule", ["text=auto", "eol=crlf"])
def test_the_size_in_the_index_settles_line_ends(day, rule, on_disk):
    day.commit({".gitattributes": f"* {rule}\n", "a": on_disk.decode()})
    day.stage.clock = time.time()
    day.begin()
    (day.root / "a").unlink()
    version = day.facts("a")[0].load()
    if (rule, on_disk) == ("text=auto", b"1\r\n2\r\n") and os.linesep == "\n":  # else that is git's own form
        assert Doubt.FORM_BORROWED in version.doubts
    else:
        assert (version.data(), version.doubts) == (on_disk, {})


def test_a_file_checked_out_under_an_earlier_setting_is_doubted(day):
    day.put("a", "1\r\n")
    os.utime(day.root / "a", (1e9, 1e9))
    day.git("-c", "core.autocrlf=true", "add", "a")
    day.git("commit", "-m", "Work")
    day.stage.clock = time.time()
    day.begin()
    assert Doubt.FORM_BORROWED in day.facts("a")[0].load().doubts


@pytest.mark.parametrize("rule", ["ident", "working-tree-encoding=ISO-8859-1"])
def test_a_recoded_file_is_doubted_whatever_its_size(day, rule):
    if support.WINE and rule != "ident":
        pytest.skip("the git that is built for Wine has no iconv")
    day.commit({".gitattributes": f"a {rule}\n", "a": "$Id$\n"})
    day.stage.clock = time.time()
    day.begin()
    assert Doubt.FORM_BORROWED in day.facts("a")[0].load().doubts


def test_an_lfs_pointer_is_not_the_file(day):
    day.commit({"a": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 5\n"})
    day.begin()
    assert day.told("a") == []


def test_nothing_is_firm_if_the_session_changed_what_git_looks_at(day):
    day.commit()
    day.git("update-index", "--assume-unchanged", "a")
    day.put("a", "mine")
    day.begin()
    day.stage.shell("git update-index --no-assume-unchanged a")
    day.git("update-index", "--no-assume-unchanged", "a")
    assert (day.told("a"), day.told("never")) == (["~a1"], [])


@pytest.mark.parametrize("switched_off", [False, True])
def test_a_file_outside_a_sparse_checkout_is_not_firm(day, switched_off):
    day.commit({"src/b": "b1", "lib/c": "c1"})
    day.git("sparse-checkout", "set", "src")
    for name in ("info/sparse-checkout", "config.worktree"):
        os.utime(day.root / ".git" / name, (1e9, 1e9))
    day.begin()
    if switched_off:
        day.git("sparse-checkout", "disable")
    assert (day.told("lib/c"), day.told("src/b")) == ((["~c1"], ["~b1"]) if switched_off else ([], ["=b1"]))


@posix
def test_no_absence_behind_a_link_that_replaced_a_folder(day):
    day.commit()
    (day.root / "src").rename(day.root.with_name("elsewhere"))
    (day.root / "src").symlink_to("../elsewhere")
    day.begin()
    assert day.told("src/b") == []


def test_a_linked_worktree_has_its_own_head_and_stashes(day, places):
    day.commit()
    linked = day.root.with_name("linked")
    day.git("worktree", "add", "-q", linked)
    day.commit({"a": "a2"})
    stage = support.new_stage(places, linked)
    stage.prompt("Work")
    day.stage.clock = stage.clock + 9
    day.put("a", "a3")
    day.git("stash")
    source = GitSource(str(linked), load_session(str(stage.transcript)), [], [])
    assert list(map(in_words, source.facts(str(linked / "a")))) == ["=a1"]


@pytest.mark.parametrize("reflog", ["deleted", "expired"])
def test_without_the_reflog_head_is_a_guess(day, reflog):
    day.commit()
    day.begin()
    day.put("a", "a2")
    day.run("git commit -am Work && git checkout HEAD -- a")
    if reflog == "deleted":
        (day.root / ".git/logs").rename(day.root.with_name("logs"))
    else:
        day.git("reflog", "expire", "--expire=now", "--all")
    assert day.told("a")[:2] == ["=a1", ">~a1"]
    assert str(day.root / "a") in day.source().changed(0)


def test_a_status_with_no_commit_where_there_are_some_proves_nothing(day):
    day.begin()
    day.commit()
    (day.root / ".git/logs").rename(day.root.with_name("logs"))
    assert "=absent" not in day.told("a")


def test_coming_back_to_the_start_hides_no_commit(day):
    day.commit()
    day.git("reflog", "expire", "--expire=now", "--all")
    day.begin()
    day.put("a", "a2")
    day.run("git commit -am Work")
    day.run("git reset --hard HEAD~")
    assert day.told("a") == ["=a1", "=a2", ">a1"]


def test_a_hard_reset_may_take_a_moved_file(day):
    day.commit()
    day.begin()
    day.run("git mv a c")
    day.run("git reset --hard")
    assert day.told("c") == ["=absent", "?>absent"]


def test_a_hard_reset_may_leave_a_file_that_left_the_index(day):
    day.commit()
    day.commit({"c": "c1"})
    day.begin()
    day.run("git rm --cached c")
    day.run("git reset --hard HEAD~")
    assert (day.root / "c").exists()
    assert day.told("c") == ["=c1", "?>absent"]


def test_a_hard_reset_may_take_an_ignored_file_that_a_soft_one_left_staged(day):
    day.commit({".gitignore": "*.o\n"})
    day.begin()
    day.put("x.o", "1")
    day.run("git add -f x.o && git commit -m Work")
    day.run("git reset --soft HEAD~")
    day.run("git reset --hard")
    assert "?>absent" in day.told("x.o")


def test_cleaning_may_take_a_file_that_left_the_index(day):
    day.commit()
    day.begin()
    day.run("git add -A && git commit --allow-empty -m Work && git clean -f")
    assert "?>absent" not in day.told("a")
    day.run("git rm --cached a")
    day.run("git clean -f")
    assert day.told("a")[-1] == "?>absent"


def test_a_stash_does_not_show_that_a_staged_file_was_there(day):
    day.commit()
    day.begin()
    day.put("new", "n1")
    day.put("a", "a2")
    day.run("git add new")
    (day.root / "new").unlink()
    day.run("git stash")
    assert day.told("new") == ["=absent", "~n1", ">absent"]


def test_a_reset_is_not_forgotten_when_git_fails(day):
    day.commit()
    day.begin()
    day.run("git reset --hard")
    (day.root / ".git/index").write_bytes(b"damaged" * 9)
    assert day.told("a") == ["?>unknown"]


@posix
def test_nothing_runs_and_nothing_is_written(day, home):
    day.commit({".gitattributes": "* filter=spy\n*.bat -filter eol=crlf\n", "a": "a1", "b.bat": "1\n"})
    day.begin()
    day.put("a", "a2")
    day.run("git stash")
    day.put("a", "a3")
    day.put(".gitignore", "x\n")
    day.put("b.bat", "1\n")
    spy = day.root / ".git/hooks/post-index-change"
    spy.write_text(f'#!/bin/sh\n: > "{home}/ran"\n')
    spy.chmod(0o755)
    for key in ("filter.spy.clean", "filter.spy.smudge", "core.fsmonitor"):
        day.git("config", key, spy)
    before = tree_of(day.root / ".git")
    assert (day.told("a"), day.told("never")) == ([">unknown"], ["=absent"])
    assert day.facts("b.bat")[0].load().data() == b"1\r\n"
    assert str(day.root / "a") in day.source().changed(0)
    assert tree_of(day.root / ".git") == before
    assert not (home / "ran").exists()


NAMES = ["a", "src/b", "src/c", "lib/d", "x.o"]
COMMANDS = [
    "add -A", "add src", "add -f x.o", "add -A && git commit -m Work", "add src && git commit -m Work",
    "commit -am Work", "commit -m Work", "commit -a --amend --no-edit", "reset", "reset --hard", "reset --hard HEAD~",
    "rm -f a", "rm --cached src/b", "mv a src/c", "reset --soft HEAD~", "reset HEAD~",
    "checkout .", "checkout HEAD -- src", "checkout HEAD~ -- a", "restore -SW .",
    "restore --source=HEAD~ src", "stash", "stash -u", "stash push src", "stash pop", "clean -fd", "clean -fx",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(int(os.environ.get("GIT_DAYS", 6))))
def test_on_a_random_day_what_is_certain_is_true(day, seed):
    chance = random.Random(seed)

    def disk():
        present = [name for name in NAMES if (day.root / name).exists()]
        return dict.fromkeys(NAMES, "absent") | {name: (day.root / name).read_text().strip() for name in present}

    def work():
        for name in chance.sample(NAMES, 2):
            if chance.random() < 0.25:
                (day.root / name).unlink(missing_ok=True)
            else:
                day.put(name, str(chance.random()))

    day.commit({".gitignore": "*.o\n", "a": "a1", "src/b": "b1"})
    work()
    day.begin()
    day.step = chance.choice([5, 0.3])
    at_start, calls = disk(), []
    for _ in range(10):
        work()
        before, command = disk(), "git " + chance.choice(COMMANDS)
        day.run(command, really=False)
        try:
            for part in command.split(" && "):
                day.git(*part.split()[1:])
        except subprocess.CalledProcessError:
            day.runs = [run._replace(certain=False) if run.time > day.stage.clock else run for run in day.runs]
        if command.split()[1] not in ("mv", "rm"):
            calls.append((day.runs[-1].actor, before, disk()))

    source = day.source()
    with_gaps = {gap.actor for gap in source.gaps if gap.reach is not Reach.NOTHING_LIKELY}
    for name in NAMES:
        facts = source.facts(str(day.root / name))
        for fact in facts:
            words = in_words(fact) or "~"
            call = next((call for call in calls if call[0].started <= fact.time <= call[0].ended), None)
            if words[0] == "=":
                assert words[1:] == (call[1] if call else at_start)[name], (name, call)
            elif words[0] == ">" and words[1] != "~":
                assert words[1:] == call[2][name], (name, call)
        with_changes = {fact.actor for fact in facts if isinstance(fact, Change)}
        for actor, before, after in calls:
            assert before[name] == after[name] or actor in with_gaps | with_changes, (name, actor)


def test_a_branch_whose_reflog_was_emptied_costs_no_other_evidence(day):
    day.commit()
    day.begin()
    day.run("git checkout main -- src/b")
    day.git("reflog", "expire", "--expire=now", "--all")
    assert day.told("a") == ["=a1"]
