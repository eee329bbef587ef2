"""Looking runs nothing that a project configures, and a git that does not work counts as none."""

import hashlib
import os
import shutil
import time

import pytest

from tests.store.audit.test_audit import leftovers
from tests.support import commit, edited, git, posix_only
from tests.trees import tree_of

pytestmark = posix_only
CAT, TR = shutil.which("cat"), shutil.which("tr")


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def touch(path):
    os.utime(path, (time.time() + 60,) * 2)


def statuses(cli):
    return {name: status for name, (status, _) in leftovers(cli).items()}


@pytest.fixture
def spy(home):
    """A program that must not run."""
    yield script(home / "spy", f': > "{home}/ran"; {CAT}')
    assert not (home / "ran").exists()


@pytest.fixture
def story(stage, shop):
    """Two prompts that change far ends of one file, so that reverting the first takes a merge."""
    stage.put("a.txt", b"one\n" + b"-\n" * 9 + b"two\n")
    for name in ("touched.txt", "racy.txt", "gone.txt"):
        stage.put(name, b"old\n")
    touch(shop / "racy.txt")  # not older than the index, so git reads it to be sure
    commit(shop, when=stage.clock - 100)
    for word in ("one", "two"):
        stage.prompt(f"Shout {word}")
        stage.edit("a.txt", word, word.upper())
    touch(shop / "touched.txt")
    (shop / "gone.txt").unlink()
    return stage


def look_at_everything(cli, stage):
    for command in ("diff", "audit"):
        assert cli.run(command, stage.id, 1).status == 0
    cli.run("doctor")
    cli.run("audit", "--diff")
    cli.json("restore", stage.id, 1, "--dry-run")
    assert cli.json("revert", stage.id, 1, "--dry-run")["files"][0]["evidence"] == "three-way merge"
    assert set(leftovers(cli, stage.id, 1)) == {"a.txt", "gone.txt"}


@pytest.mark.parametrize(
    ("where", "driver", "kinds"),
    [
        ("config", "spy", "clean smudge"),
        ("config", "spy", "process"),
        ("included", "Odd.name=x", "clean smudge"),
        ("config.worktree", "unset", "clean smudge"),
        ("config", "unspecified", "process"),
        ("config", "", "clean smudge"),
        ("../../.gitconfig", "caf\u00e9'", "clean smudge"),
    ],
)
def test_no_filter_runs_wherever_it_is_configured(story, shop, cli, spy, where, driver, kinds):
    git(shop, "config", "include.path", "included")
    git(shop, "config", "extensions.worktreeConfig", "true")
    for kind, value in [("required", "true"), *((kind, spy) for kind in kinds.split())]:
        git(shop, "config", "--file", f".git/{where}", f"filter.{driver}.{kind}", value)
    (shop / ".git/info/attributes").write_text(f"* filter={driver}\n", encoding="utf-8")
    look_at_everything(cli, story)


def test_no_other_configured_program_runs(story, shop, home, cli, spy):
    signed = git(shop, "cat-file", "commit", "HEAD").replace("\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n\n")
    (home / "signed").write_text(signed)
    git(shop, "update-ref", "HEAD", git(shop, "hash-object", "-wt", "commit", home / "signed"), when=story.clock - 900)
    for hook in ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"):
        (shop / ".git/hooks" / hook).symlink_to(spy)
    (shop / ".git/info/attributes").write_text("* diff=spy merge=spy\n")
    git(shop, "config", "log.showSignature", "true")
    programs = "diff.external diff.spy.textconv diff.spy.command merge.spy.driver gpg.program core.pager pager.log"
    for key in [*programs.split(), "core.fsmonitor"]:
        git(shop, "config", key, spy)
    before = tree_of(shop / ".git")
    look_at_everything(cli, story)
    assert tree_of(shop / ".git") == before


@pytest.mark.parametrize("knows_no_lazy_fetch", [True, False])
def test_a_missing_object_is_not_fetched(story, shop, tools, cli, spy, knows_no_lazy_fetch):
    oid = git(shop, "rev-parse", "HEAD:gone.txt")
    (shop / ".git/objects" / oid[:2] / oid[2:]).unlink()
    remote = {"url": shop, "promisor": "true", "uploadpack": spy}
    for key, value in remote.items():
        git(shop, "config", f"remote.origin.{key}", value)
    git(shop, "config", "protocol.file.allow", "always")
    if not knows_no_lazy_fetch:
        real = (tools / "git").resolve()
        (tools / "git").unlink()
        script(tools / "git", f'unset GIT_NO_LAZY_FETCH; exec {real} "$@"')
    assert "does not have the object" in cli.skips("audit", "--put-back", "gone.txt", "--yes")["gone.txt"]


def test_a_submodule_is_compared_without_its_own_filter(shop, cli, spy):
    (inner := shop / "inner").mkdir()
    (inner / "a.txt").write_text("old\n")
    commit(inner)
    commit(shop)
    git(inner, "config", "filter.inner.clean", spy)
    (inner / ".git/info/attributes").write_text("* filter=inner\n")
    touch(inner / "a.txt")
    assert statuses(cli) == {}
    (inner / "a.txt").write_text("newer\n")
    assert statuses(cli) == {"inner": "modified"}


@pytest.mark.parametrize("entry", ["", ".", "bin", "{shop}/bin", "{home}/linked"])
def test_a_git_in_the_project_is_passed_over(story, shop, home, tools, cli, spy, monkeypatch, entry):
    (shop / ".git/info/exclude").write_text("git\n")
    for path in (shop / "git", shop / "bin/git"):
        script(path, f"exec {spy}")
    (home / "linked").mkdir()
    (home / "linked/git").symlink_to(shop / "git")
    monkeypatch.setenv("PATH", f"{entry.format(shop=shop, home=home)}:{tools}")
    look_at_everything(cli, story)
    cli.json("demo", "--keep", home / "demo")


def test_inherited_variables_do_not_lead_to_another_repository(story, shop, home, cli, monkeypatch):
    (other := home / "other").mkdir()
    (other / "theirs.txt").write_text("theirs\n")
    commit(other)
    before = tree_of(other / ".git")
    places = {"DIR": ".git", "WORK_TREE": "", "INDEX_FILE": ".git/index", "OBJECT_DIRECTORY": ".git/objects"}
    for name, place in (places | {"COMMON_DIR": ".git", "CONFIG": ".git/config", "TRACE": ".git/trace"}).items():
        monkeypatch.setenv(f"GIT_{name}", str(other / place))
    look_at_everything(cli, story)
    cli.json("demo", "--keep", home / "demo")
    assert tree_of(other / ".git") == before and (home / "demo/shop/.git/refs/heads/main").exists()


def test_line_ends_are_still_converted(shop, cli):
    (shop / "early.txt").write_bytes(b"committed before the rule\r\n")
    commit(shop)
    (shop / ".gitattributes").write_text("* text=auto eol=crlf\n")
    for name in ("same.txt", "changed.txt"):
        (shop / name).write_bytes(b"old\r\n")
    commit(shop)
    (shop / "changed.txt").write_bytes(b"new\r\n")
    for name in ("early.txt", "same.txt"):
        touch(shop / name)
    assert statuses(cli) == {"changed.txt": "modified"}
    cli.json("audit", "--put-back", "changed.txt", "--yes")
    assert (shop / "changed.txt").read_bytes() == b"old\r\n"


def test_an_lfs_file_is_compared_with_its_pointer_and_never_replaced_by_it(shop, cli, spy):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(b'old').hexdigest()}\nsize 3\n"
    (shop / ".gitattributes").write_text("*.bin filter=lfs\n")
    for name in ("same.bin", "changed.bin", "not-fetched.bin"):
        (shop / name).write_text(pointer)
    commit(shop)
    git(shop, "config", "filter.lfs.process", spy)
    (shop / "same.bin").write_text("old")
    (shop / "changed.bin").write_text("new")
    touch(shop / "not-fetched.bin")
    assert statuses(cli) == {"changed.bin": "modified"}
    (shop / ".git/info/attributes").write_text("*.bin -filter\n")
    assert "LFS pointer" in cli.skips("audit", "--put-back", "changed.bin", "--yes")["changed.bin"]


def test_behind_any_other_filter_it_says_only_what_it_knows(shop, cli, spy):
    git(shop, "init", "-q")
    git(shop, "config", "filter.secret.clean", f"{TR} a-z A-Z")
    (shop / ".gitattributes").write_text("*.txt filter=secret\n")
    for name in ("untouched.txt", "touched.txt", "longer.txt"):
        (shop / name).write_text("old\n")
    touch(shop / "untouched.txt")  # not older than the index, so git reads it to be sure
    commit(shop)
    git(shop, "config", "filter.secret.clean", spy)
    touch(shop / "touched.txt")
    (shop / "longer.txt").write_text("old and new\n")
    assert statuses(cli) == {"touched.txt": "unchecked", "longer.txt": "modified"}
    assert "1 path still differs, and 1 file could not be compared" in cli.run("audit").out
    (shop / ".gitattributes").write_text("")
    assert '"secret" filter' in cli.skips("audit", "--put-back", "longer.txt", "--yes")["longer.txt"]


@pytest.mark.parametrize(
    "program",
    [
        "#!/bin/sh\necho 'no developer tools were found' >&2; exit 1",
        "#!/bin/sh\nprintf 'junk \\377\\0more\\0'",
        "#!/bin/sh\necho git version 2.50.0",
        '#!/bin/sh\necho Welcome; exec {real} "$@"',
        "#!/bin/sh\n",
        "#!/no/such/shell\n",
        "\x7fELF for another machine",
    ],
)
def test_a_git_that_does_not_work_counts_as_none(story, shop, home, tools, cli, program):
    real = (tools / "git").resolve()
    (tools / "git").unlink()
    script(tools / "git", "").write_text(program.format(real=real))
    (finding,) = [finding for finding in cli.json("doctor") if finding["topic"] == "git"]
    assert finding["status"] == "note" and "Git does not work" in finding["detail"]
    assert "Git does not work" in cli.json("audit", story.id, 1)["problem"]
    assert "+one" in cli.run("diff", story.id, 1).out
    assert cli.skips("revert", story.id, 1, "--dry-run") == {}
    assert cli.json("restore", story.id, 1, "--yes")["restored"] == [str(shop / "a.txt")]
    assert cli.json("demo", "--keep", home / "demo")["project"]


def test_a_broken_dot_git_does_not_borrow_the_repository_above(stage, shop, home, cli):
    commit(home)
    (shop / ".git").mkdir()
    assert "not a git repository" in cli.json("audit", edited(stage).id, 1)["problem"]
