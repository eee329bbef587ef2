"""Whose a change is, and what a restore then says. The commands really run; each test says what is written or held."""

import subprocess
import time

import pytest

from tests.store.live_day import LiveSession, files_of, install_scripts
from tests.support import git, posix_only

pytestmark = posix_only
LONG = "sleep 1.7"
GENERATOR = b"echo 'type Refund = 1' > src/refund.ts\necho 'export refund' >> src/index.ts\n"


@pytest.fixture(params=[False, True], ids=["bare", "hooks"])
def live(request, places, shop, tools, cli):
    install_scripts(tools)
    session = LiveSession(places, shop, hooks=request.param)
    session.around_commands = True
    files = {"src/cart.py": b"TAX = 5\n", "src/index.ts": b"export cart\n", "README.md": b"# Shop\n"}
    for name, data in (files | {"gen.sh": GENERATOR, ".gitignore": b"*.env\n"}).items():
        session.put(name, data)
    session.by_hand("git init -qb main && git add -A && git commit -qm Start")
    if request.param:
        cli.json("hooks", "install", "--yes")
    return session


def bare(test):
    return pytest.mark.parametrize("live", [False], indirect=True, ids=["bare"])(test)


def all_goes_back(live, cli, prompt=1):
    report = cli.json("restore", live.id, prompt, "--yes")
    assert (report["skipped"], files_of(live.project)) == ([], live.befores[prompt - 1])
    return report


def test_what_a_person_saves_during_a_long_command_stays_and_what_it_names_goes_back(live, shop, cli):
    def save():
        time.sleep(0.5)
        live.by_hand("echo mine > notes.md; echo mine >> README.md")

    with live.turn():
        live.sh("chore --out report.txt", f"{LONG}; echo made > report.txt", save)
    assert cli.skips("restore", live.id, 1, "--yes").keys() == {"notes.md", "README.md"}
    assert files_of(shop) == live.befores[0] | {"notes.md": b"mine\n", "README.md": b"# Shop\nmine\n"}


@bare
def test_a_diff_that_the_client_made_does_not_make_a_save_the_commands(live, shop, cli):
    live.diffs = True
    with live.turn():
        live.sh("pytest", LONG, lambda: live.by_hand("echo mine >> README.md"))
    assert cli.skips("restore", live.id, 1, "--yes").keys() == {"README.md"}


@pytest.mark.parametrize("live", [True], indirect=True, ids=["hooks"])
def test_a_long_commands_output_ties_a_file_to_it(live, cli):
    with live.turn():
        live.sh("chore", f"{LONG}; echo more >> README.md; echo Wrote README.md")
    all_goes_back(live, cli)


def test_a_scripts_text_ties_its_files_to_it_after_a_pause(live, cli):
    live.run("pytest")
    live.run("sh gen.sh")
    assert all_goes_back(live, cli)["unreached"] == []


@bare
def test_one_commands_files_are_held_back_together(live, shop, cli):
    live.run("pytest")
    with live.turn():
        live.sh("chore", GENERATOR.decode())
    generated = files_of(shop)
    assert cli.skips("restore", live.id, 1, "--yes").keys() == {"index.ts", "refund.ts"}
    assert files_of(shop) == generated


@bare
def test_a_package_managers_files_go_back_unless_the_manifest_has_more(live, shop, cli):
    live.by_hand("echo '{}' | tee package.json > package-lock.json; git add -A; git commit -qm Packages")
    install = "npm install left-pad", "echo left-pad 1.3 >> package.json; echo anything >> package-lock.json"
    with live.turn():
        live.sh(*install)
    assert cli.skips("restore", live.id, 1, "--dry-run") == {}
    live.by_hand("echo my-script >> package.json")
    with live.turn():
        live.sh(*install)
    assert cli.skips("restore", live.id, 1, "--yes").keys() == {"package.json", "package-lock.json"}


def test_a_stopped_calls_work_goes_back(live, cli):
    with live.turn():
        live.sh("sed -i s/5/7/ src/cart.py && rm README.md && pytest", stopped=True)
    all_goes_back(live, cli)


def test_the_users_stop_hook_is_part_of_the_session(live, cli):
    with live.turn():
        live.edit("src/cart.py", "TAX = 5", "import os\nTAX = 7")
    live.run_stop_hook("chore", "sed -i /import/d src/cart.py; ruff format .")
    live.run("echo 'MORE = 1' >> src/cart.py")
    all_goes_back(live, cli)


@bare
def test_a_formatter_after_a_pause_goes_back_although_an_edit_hides_its_time(live, cli):
    live.run("pytest")
    live.run("ruff format .")
    with live.turn():
        live.edit("src/cart.py", "5", "7")
    all_goes_back(live, cli, 2)


def test_an_older_recorded_version_costs_nobody_a_line(live, shop, cli):
    with live.turn():
        live.edit("src/cart.py", "5", "7")
        live.write("src/new.py", "NEW = 1\n")
    live.run("pytest")
    live.by_hand("git checkout -q . && rm src/new.py")
    all_goes_back(live, cli, 2)


@bare
def test_bash_passes_on_a_pattern_that_matches_nothing(live, cli):
    live.by_hand("mkdir -p 'app/[slug]'; echo page > 'app/[slug]/page.tsx'; git add -A; git commit -qm Route")
    live.run("rm -rf app/[slug]")
    all_goes_back(live, cli)


@bare
def test_zsh_runs_no_program_whose_pattern_matches_nothing(live, cli):
    with live.turn():
        live.shell("rm -f src/cart.py *.bak; echo done", "(eval):1: no matches found: *.bak\ndone")
    with live.turn():
        live.edit("src/cart.py", "5", "7")
    assert cli.json("show", f"{live.id}:1.end", "src/cart.py")["text"] == "TAX = 5\n"
    all_goes_back(live, cli)


@bare
@pytest.mark.parametrize("command", [("rm -f *.env",), ("rm -r secrets",), ("chore", "rm secrets/b.env")])
def test_a_removal_of_unknown_files_is_never_an_all_clear(live, cli, command):
    live.by_hand("mkdir secrets; echo KEY=1 | tee a.env > secrets/b.env")
    with live.turn():
        live.sh(*command)
    with live.turn():
        live.edit("src/cart.py", "5", "7")
    assert not cli.run("restore", live.id, 1, "--yes").out.startswith("Restored the code\n")
    assert cli.json("audit", live.id, 1)["needs_attention"]


def test_a_program_that_left_no_sign_is_no_warning(live, cli):
    with live.turn():
        live.sh("chore")
        live.edit("src/cart.py", "5", "7")
    assert cli.run("restore", live.id, 1, "--yes").out.startswith("Restored the code\n")
    assert cli.json("audit", live.id, 1)["verdict"] == "Nothing needs your attention."


@bare
def test_an_ignored_file_that_went_with_its_folder_is_listed(live, cli):
    live.by_hand("echo KEY=1 > src/a.env")
    with live.turn():
        live.sh("chore", "mv src lib")
    assert "a.env" in cli.skips("restore", live.id, 1, "--yes")
    assert b"KEY=1\n" in files_of(live.project).values()


def test_a_copy_stays_once_a_person_has_removed_its_original(live, shop, cli):
    live.by_hand("echo mine > notes.md")
    live.run("cp notes.md copy.md")
    live.by_hand("rm notes.md")
    assert "copy.md" in cli.skips("restore", live.id, 1, "--yes")


def test_lines_that_a_command_copied_stay_once_their_file_is_gone(live, shop, cli):
    with live.turn():
        live.edit("README.md", "Shop", "Store")
    live.by_hand("echo mine > notes.md")
    live.run("cat notes.md >> README.md")
    assert "README.md" not in cli.skips("restore", live.id, 2, "--dry-run")
    live.by_hand("rm notes.md")
    assert "README.md" in cli.skips("restore", live.id, 2, "--yes")


@bare
def test_a_plan_leaves_out_what_only_a_later_session_moved(live, places, shop, cli):
    with live.turn():
        live.edit("src/cart.py", "5", "7")
        live.sh("pytest")
    LiveSession(places, shop, "later").run("mv README.md NOTES.md")
    assert [file["path"] for file in cli.json("restore", live.id, 1, "--dry-run")["files"]] == [
        str(shop / "src/cart.py")
    ]


@bare
def test_files_outside_a_sparse_checkout_were_never_there(live, cli):
    live.by_hand("mkdir other; echo 1 > other/a; git add -A; git commit -qm Other; git sparse-checkout set src")
    with live.turn():
        live.edit("src/cart.py", "5", "7")
        live.sh("chore")
    assert cli.json("log", "--deleted") == []
    all_goes_back(live, cli)


@bare
def test_when_git_refuses_the_folder_the_skip_says_so(live, shop, cli):
    live.run("rm README.md")
    with (shop / ".git/config").open("a") as config:
        config.write("[core]\nrepositoryformatversion = 99\n")
    assert "can't be asked" in cli.skips("restore", live.id, 1, "--yes")["README.md"]


def test_the_branch_of_a_reftable_repository_is_known(stage, shop, cli):
    if subprocess.run(["git", "init", "-qb", "other", "--ref-format=reftable"], capture_output=True).returncode:
        pytest.skip("this git has no reftable")
    git(shop, "commit", "-q", "--allow-empty", "-m", "Start")
    stage.prompt("Work")
    stage.write("a.txt", "a\n")
    assert "ran on branch main; you are now on other" in cli.run("restore", stage.id, 1, "--dry-run").out


@pytest.mark.parametrize("live", [True], indirect=True, ids=["hooks"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_one_change_comes_out_of_a_utf16_file(live, shop, cli, encoding):
    def text(first, last):
        return f"\ufeff{first}\r\n2\r\n3\r\n{last}\r\n".encode(encoding)

    live.put("a.rc", text("1", "4"))
    for number, data in enumerate([text("one", "4"), text("one", "four")]):
        (shop.parent / str(number)).write_bytes(data)
        with live.turn():
            live.sh("chore", f"cat ../{number} > a.rc")
    assert (cli.skips("revert", live.id, 1, "--yes"), files_of(shop)["a.rc"]) == ({}, text("1", "four"))
