"""Sessions whose records suggest the wrong bytes. The file comes back exactly, or stays and is listed as skipped."""

import pytest

from ckpt_tui.app.demo.stage import hunks
from tests.store.evidence.test_evidence import shell_with_diff
from tests.support import commit
from tests.trees import tree_of

BOM = b"\xef\xbb\xbf"


class Story:
    """One file's history. The session keeps no backups unless a test says so."""

    def __init__(self, stage, cli):
        self.stage, self.cli, self.path = stage, cli, stage.project / "a"
        self.truths = []
        stage.keeps_backups = False

    def by_hand(self, data, mode=None):
        self.stage.clock += 30
        self._put(data)
        if mode:
            self.path.chmod(mode)

    def committed(self, data, mode=None):
        self.by_hand(data, mode)
        commit(self.stage.project, when=self.stage.clock)

    def prompt(self, backups=False):
        self.truths.append(tree_of(self.stage.project).get("a"))
        self.stage.keeps_backups = backups
        self.stage.prompt("Work")

    def read(self):
        self.stage.read("a")

    def write(self, text):
        self.stage.write("a", text)

    def edit(self, old="old", new="new", **options):
        self.stage.edit("a", old, new, **options)

    def tool(self, name, arguments, leaves, details):
        use = self.stage.call(name, {"file_path": str(self.path), **arguments})
        self._put(leaves)
        self.stage.result(use, "The file has been updated.", details)

    def overwrite_large(self, text):
        """The record has a diff in place of the earlier text."""
        patch = hunks(self.path.read_text(encoding="utf-8-sig"), text, tabs=False)
        details = {"type": "update", "content": text, "originalFile": None, "structuredPatch": patch}
        self.tool("Write", {"content": text}, text.encode(), details)

    def shell(self, command, leaves):
        self._put(leaves)
        self.stage.shell(command)

    def shell_with_diff(self, command, leaves, *, shows_ending=True):
        created = not self.path.exists()
        before = b"" if created else self.path.read_bytes()
        patch = hunks(before.decode(errors="replace"), (leaves or b"").decode(errors="replace"), tabs=True)
        for hunk in () if shows_ending else patch:
            hunk["lines"] = [line for line in hunk["lines"] if not line.startswith("\\")]
            if not hunk["newLines"]:
                hunk["newStart"] = 0
        self.stage.clock += 2
        self._put(leaves)
        self.stage.clock -= 2
        shell_with_diff(self.stage, command, name="a", hunks=patch, created=created, deleted=leaves is None)

    def _put(self, data):
        if data is None:
            self.path.unlink()
        else:
            self.stage.put("a", data)

    def is_exact_after_restoring(self, prompt):
        """Fails if other bytes are written, or if the file stays with no word about it."""
        before = tree_of(self.stage.project).get("a")
        skips = self.cli.skips("restore", self.stage.id, prompt, "--yes", "--force")
        assert tree_of(self.stage.project).get("a") == (before if "a" in skips else self.truths[prompt - 1])
        return "a" not in skips

    def check(self, prompt):
        assert tree_of(self.stage.project).get("a") != self.truths[prompt - 1]
        self.is_exact_after_restoring(prompt)

    def check_only_likely(self, prompt):
        """Nothing shows what a person did, so the best evidence is wrong. It never passes as exact."""
        (file,) = self.cli.json("restore", self.stage.id, prompt, "--yes")["files"]
        assert (file["certainty"], file["skipped"]) == ("likely", None)
        assert file["note"].startswith("Likely, not certain")


@pytest.fixture
def story(stage, cli):
    return Story(stage, cli)


def test_the_last_known_version_may_have_been_edited_by_hand(story):
    story.prompt()
    story.write("one\n")
    story.by_hand(b"two\n")
    story.prompt()
    story.shell("rm a", None)
    story.check_only_likely(2)


def test_a_file_that_is_gone_again_may_have_been_there_in_between(story):
    story.prompt()
    story.write("one\n")
    story.shell_with_diff("rm a", None)
    story.by_hand(b"two\n")
    story.prompt()
    story.shell("rm a", None)
    story.check(2)


@pytest.mark.parametrize("by_hand", [b"two\nold\n", b"one\r\nold\r\n"], ids=["text", "line ends"])
def test_a_later_prompts_record_holds_a_change_by_hand(story, by_hand):
    story.prompt()
    story.write("one\nold\n")
    story.prompt()
    story.by_hand(by_hand)
    story.prompt()
    story.edit()
    story.check_only_likely(2)


@pytest.mark.parametrize("witness", ["backup", "git"])
def test_a_removed_script_comes_back_executable(story, witness):
    (story.committed if witness == "git" else story.by_hand)(b"one\nold\n", 0o755)
    story.prompt(backups=witness == "backup")
    story.edit()
    story.prompt()
    story.shell_with_diff("rm a", None)
    assert story.is_exact_after_restoring(2)


def test_a_link_in_git_does_not_come_back_as_a_file(story, shop):
    story.stage.put("b", b"old")
    story.path.symlink_to("b")
    commit(shop, when=story.stage.clock)
    story.prompt()
    story.edit()
    story.shell("rm a", None)
    story.check(1)


def test_a_link_in_a_shell_diff_does_not_come_back_as_a_file(story):
    story.path.symlink_to("b")
    story.prompt()
    story.path.unlink()
    shell_with_diff(story.stage, "rm a", name="a", hunks=hunks("b", "", tabs=True), deleted=True)
    story.check(1)


@pytest.mark.parametrize("backups", [True, False])
def test_an_earlier_version_that_a_command_changed_confirms_nothing(story, backups):
    story.committed(b"other\ntext\n")
    story.by_hand(b"one\nstale\nzero\n")
    story.prompt()
    story.edit("zero", "old")
    story.shell("sed -i s/one/two/ a", b"two\nstale\nold\n")
    story.edit("stale", "fresh", large=True)
    story.prompt(backups)
    story.shell("sed -i s/two/one/ a", b"one\nfresh\nold\n")
    story.edit()
    story.check(2)


@pytest.mark.parametrize("witness", ["transcript", "git"])
def test_a_backup_taken_after_a_command_is_not_confirmed_by_other_bytes(story, witness):
    if witness == "git":
        story.committed(b"one\nold\n")
    story.prompt()
    if witness == "transcript":
        story.write("one\nold\n")
    story.prompt(backups=True)
    story.shell("sed -i s/one/two/ a", b"two\nold\n")
    story.edit()
    story.check(2)


def test_a_backup_taken_after_a_chmod_is_not_confirmed_by_git(story):
    story.committed(b"old\n")
    story.prompt(backups=True)
    story.path.chmod(0o755)
    story.stage.shell("chmod +x a")
    story.edit()
    story.check(1)


@pytest.mark.parametrize("backups", [True, False])
def test_git_does_not_confirm_what_git_wrote(story, backups):
    story.committed(b"one\nold\n")
    story.by_hand(b"mine\nold\n")
    story.prompt(backups)
    story.shell("git checkout -- a", b"one\nold\n")
    story.edit()
    story.check(1)


def test_a_file_that_a_command_brought_back_is_not_deleted_as_new(story):
    story.prompt()
    story.write("one\n")
    story.shell_with_diff("rm a", None)
    story.shell("echo two > a", b"two\n")
    story.prompt()
    story.shell("rm a", None)
    story.write("three\n")
    story.check(2)


def test_an_empty_file_is_not_deleted_as_new(story):
    story.committed(b"")
    story.prompt()
    story.write("one\n")
    assert story.is_exact_after_restoring(1)


def test_a_file_that_was_removed_by_hand_after_the_prompt_is_not_deleted_as_new(story):
    story.committed(b"one\n")
    story.prompt()
    story.by_hand(None)
    story.prompt()
    story.write("two\n")
    story.check(1)


def test_readings_do_not_confirm_each_other(story):
    story.committed(b"other\ntext\n")
    story.by_hand(BOM + b"one\ntwo\n")
    for _ in range(2):
        story.prompt()
        story.read()
        story.read()
    story.shell("rm a", None)
    story.check(2)


def test_a_reading_does_not_confirm_other_text(story):
    story.committed(b"other\ntext\n")
    story.by_hand(b"one\nold\n")
    story.prompt()
    story.read()
    story.shell("sed -i s/one/two/ a", b"two\nold\n")
    story.edit()
    story.check(1)


def test_shell_diffs_that_hide_the_final_newline_do_not_confirm_each_other(story):
    story.prompt()
    story.shell_with_diff("printf 'one\\ntwo' > a", b"one\ntwo", shows_ending=False)
    story.prompt()
    story.shell_with_diff("rm a", None, shows_ending=False)
    story.check(2)


def test_a_shell_diff_with_no_lines_does_not_mean_no_change(story):
    story.by_hand(b"one\n")
    story.prompt()
    story.stage.put("a", b"two\n")
    shell_with_diff(story.stage, "sed -i s/one/two/ a", name="a", hunks=[])
    story.check(1)


@pytest.mark.parametrize("witness", ["git", "reading", "shell diff"])
def test_text_that_has_lost_bytes_is_not_confirmed_by_the_same_loss(story, witness):
    latin = b"caf\xe9\nold\n"
    if witness == "git":
        story.committed(b"caf\xe8\nold\n")
    if witness != "shell diff":
        story.by_hand(latin)
    story.prompt()
    if witness == "reading":
        story.read()
    if witness == "shell diff":
        story.shell_with_diff("iconv -t latin1 b > a", latin)
    story.prompt()
    story.edit()
    story.check(2)


def test_a_shell_diff_loses_bytes_that_are_not_utf8(story):
    story.by_hand(b"caf\xe9\n1\n2\n3\n4\n5\n6\n")
    story.prompt()
    story.shell_with_diff("sed -i 1d a", b"1\n2\n3\n4\n5\n6\n")
    story.check(1)


def test_mixed_line_ends_that_an_edit_evened_out(story):
    story.committed(b"one\r\ntwo\nold\n")
    story.prompt()
    story.edit()
    story.check(1)


def test_mixed_line_ends_that_an_edit_of_several_lines_moved(story):
    story.by_hand(b"a\r\nb\nc\n")
    story.prompt()
    details = {"oldString": "a\nb", "newString": "x\ny", "originalFile": "a\nb\nc\n", "structuredPatch": []}
    story.tool("Edit", {"old_string": "a\nb", "new_string": "x\ny"}, b"x\ny\r\nc\n", details)
    story.check(1)


def test_curly_quotes_that_a_subagent_typed_straight(story):
    story.committed("say “old”\n".encode())
    story.prompt()
    agent = story.stage.begin_subagent("Help")
    story.tool("Edit", {"old_string": '"old"', "new_string": "new"}, b"say new\n", None)
    story.stage.end_subagent(agent, "Done.")
    story.check(1)


def test_a_version_in_another_encoding_does_not_show_the_line_ends(story):
    story.committed(BOM + b"other\r\ntext\r\n")
    story.by_hand(b"one\ntwo\n")
    story.prompt()
    story.write("new\n")
    story.check(1)


def test_a_file_that_was_replaced_after_an_edit_does_not_show_the_line_ends(story):
    story.by_hand(b"one\nold\n")
    story.prompt()
    story.edit()
    story.by_hand(b"other\r\ntext\r\n")
    story.check(1)


@pytest.mark.parametrize("tool", ["Edit", "Write"])
def test_an_earlier_version_that_does_not_fit_a_large_change_is_not_used(story, tool):
    story.prompt()
    story.write("one\nold\n")
    story.by_hand(b"two\nold\n")
    story.prompt()
    if tool == "Edit":
        story.edit(large=True)
        story.by_hand(b"two\nnew\nmore\n")
    else:
        story.overwrite_large("new\n")
    story.check(2)


def test_the_diff_of_a_large_overwrite_shows_tabs_as_spaces(story):
    story.committed(b"other\ntext\n")
    story.by_hand(b"one\n\ttwo\n")
    story.prompt()
    story.overwrite_large("new\n")
    story.check(1)


def test_an_overwrite_may_have_kept_a_byte_order_mark(story):
    text = "1\n2\n3\n4\n5\n6\nold\n"
    story.by_hand(BOM + b"first\n")
    story.prompt()
    details = {"type": "update", "content": text, "originalFile": "\ufefffirst\n", "structuredPatch": []}
    story.tool("Write", {"content": text}, BOM + text.encode(), details)
    story.prompt()
    story.overwrite_large(text.replace("old", "new"))
    story.check(2)


def test_an_edits_own_record_outranks_the_version_before_it(story):
    story.prompt()
    story.write("one\nstale\nold\n")
    story.by_hand(b"two\nstale\nold\n")
    story.prompt()
    story.edit("stale", "fresh")
    story.prompt()
    story.by_hand(b"one\nfresh\nold\n")
    story.prompt()
    story.edit()
    story.check_only_likely(3)
