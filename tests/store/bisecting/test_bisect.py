"""Finding what broke a test, with no change to anything real."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from ckpt_tui.store.bisecting import mirror, search, testing
from tests.support import COMMAND, PARTIAL, commit, posix_only
from tests.trees import tree_of

pytestmark = posix_only
IS_RIGHT = "grep -q right pay.py"


@pytest.fixture(autouse=True)
def usual_programs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], os.defpath]))
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.setattr("tempfile.tempdir", None)


@pytest.fixture
def broken(stage, shop):
    """Six prompts, of which the fourth breaks pay.py in its second step."""
    stage.put("pay.py", b"right\n")
    stage.put(".gitignore", b"node_modules\n.env\n")
    stage.put("node_modules/test.sh", IS_RIGHT.encode())
    commit(shop, stage.clock + 2)
    for number in range(1, 7):
        stage.prompt(f"Step {number}")
        stage.write(f"a{number}.txt", "a\n")
        if number == 4:
            stage.edit("pay.py", "right", "wrong")
        stage.reply("Done.")
    return stage


def bisect(cli, stage, command, *more):
    ran = cli.run("bisect", stage.id, "--run", command, "--yes", "--json", *more)
    return ran.status, json.loads(ran.out)


def test_it_finds_the_step_and_nothing_in_the_project_changes(broken, shop, cli, tmp_path):
    (shop / "by_its_path").symlink_to(shop / "node_modules")
    os.utime(shop / "by_its_path", (1, 1), follow_symlinks=False)
    project = tree_of(shop)
    vandal = (
        "sh node_modules/test.sh; s=$?; test -s .gitignore || exit 200; : > .gitignore; echo x > by_its_path/x; exit $s"
    )
    status, found = bisect(cli, broken, vandal)
    first_bad = found["first_bad"]
    assert (status, first_bad["checkpoint"], first_bad["prompt_number"], first_bad["tool"]) == (0, "4.2", 4, "Edit")
    assert len(found["runs"]) <= 5 and found["runs"][-1]["files_written"] <= 2
    assert (tree_of(shop), list((tmp_path / "scratch").iterdir())) == (project, [])
    assert not (shop / "node_modules/x").exists()


@pytest.mark.parametrize(
    ("command", "status", "outcome"),
    [
        ("false", 1, "fails-at-start"),
        ("no-such-program", 1, "fails-at-start"),
        ("true", 1, "passes-at-end"),
        ("exit 125", 1, "no-failure"),
        ("test -e a1.txt && exit 130; true", 1, "aborted"),
        ("test -e a1.txt && kill -9 $$; true", 1, "aborted"),
        (f"test -e a4.txt && ! test -e a5.txt && exit 125; {IS_RIGHT}", PARTIAL, "several"),
    ],
)
def test_exit_statuses_mean_what_they_do_to_git(broken, cli, command, status, outcome):
    ran, found = bisect(cli, broken, command)
    assert (ran, found["outcome"], found["first_bad"]) == (status, outcome, None)
    assert outcome != "several" or [one["checkpoint"] for one in found["suspects"]] == ["4.1", "4.2", "5.1"]


def test_a_restore_that_broke_it_is_called_a_restore(broken, cli):
    broken.prompt("Mend it")
    broken.edit("pay.py", "wrong", "right")
    cli.json("revert", broken.id, "7", "--yes")
    _, found = bisect(cli, broken, IS_RIGHT, "--good", "7.end", "--bad", "now")
    assert found["first_bad"]["summary"] == "a restore of pay.py"


def test_the_search_begins_where_the_test_was_added(broken, cli):
    status, found = bisect(cli, broken, f"cat a2.txt && {IS_RIGHT}")
    assert (status, found["first_bad"]["checkpoint"]) == (0, "4.2")
    assert [run["verdict"] for run in found["runs"][:2]] == ["skipped", "passed"]


def test_a_test_that_never_passed_is_not_said_to_have_broken_earlier(broken, cli):
    _, found = bisect(cli, broken, f"cat a5.txt && {IS_RIGHT}")
    assert found["outcome"] == "fails-at-start"
    assert "when it is first there, after 5.1" in found["error"]


def test_a_timeout_is_a_failure_and_leaves_nothing_running(broken, cli, home):
    command = f"{IS_RIGHT} || {{ (sleep 60 & echo $! >> {home}/pids); sleep 60; }}"
    _, found = bisect(cli, broken, command, "--timeout", "1", "--good", "4.2", "--bad", "4.end")
    assert (found["first_bad"]["checkpoint"], found["runs"][-1]["status"]) == ("4.2", None)
    left = [psutil.Process(int(pid)) for pid in (home / "pids").read_text().split() if psutil.pid_exists(int(pid))]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in psutil.wait_procs(left, 2)[1])


def test_a_program_whose_environment_is_hidden_is_not_left_running(broken, cli, home):
    bisect(cli, broken, f"env -i sleep 60 & echo $! >> {home}/pids; {IS_RIGHT}", "--good", "4.2", "--bad", "4.end")
    left = [psutil.Process(int(pid)) for pid in (home / "pids").read_text().split() if psutil.pid_exists(int(pid))]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in psutil.wait_procs(left, 2)[1])


def test_a_failure_without_a_file_that_cant_be_rebuilt_blames_nobody(stage, shop, cli):
    stage.put("data.txt", b"needed\n")
    stage.prompt("Work")
    stage.write("a.txt", "a\n")
    stage.shell("rm data.txt")
    (shop / "data.txt").unlink()
    _, found = bisect(cli, stage, "test -e data.txt")
    assert (found["outcome"], found["runs"][0]["not_rebuilt"]) == ("several", ["data.txt"])


def test_ctrl_c_stops_it_and_removes_the_copy(broken, home, tmp_path):
    arguments = ["bisect", broken.id, "--run", f"touch {home}/began; sleep 60", "--yes"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as process:
        while not (home / "began").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0].startswith("Stopped.")
    assert (process.returncode, list((tmp_path / "scratch").iterdir())) == (1, [])


def test_only_paths_into_the_project_lead_into_the_copy(broken, shop, cli, home, monkeypatch):
    """As /usr/src is no path into a project in /src."""
    elsewhere = f"/usr{shop}/bin:{shop}-data"
    monkeypatch.setenv("ELSEWHERE", elsewhere)
    monkeypatch.setenv("INSIDE", f"{shop}/bin:{shop} -I{shop}/include")
    _, found = bisect(cli, broken, f'printf "%s\\n" "$ELSEWHERE" "$INSIDE" "$PWD" > {home}/seen; false {elsewhere}')
    kept, moved, copy = (home / "seen").read_text().splitlines()
    assert (kept, moved, found["warnings"]) == (elsewhere, f"{copy}/bin:{copy} -I{copy}/include", [])


def test_what_a_run_leaves_and_a_later_folder_do_not_fail_an_earlier_moment(broken, cli):
    broken.prompt("Add a package")
    broken.write("package/a.py", "")
    _, found = bisect(cli, broken, "test ! -e lock && touch lock && test ! -d package", "--good", "6")
    assert found["first_bad"]["checkpoint"] == "7.1"


@pytest.fixture(params=["mounted", "unmounted"])
def is_mounted(request, monkeypatch, shop):
    """Both ways of keeping a test from the real folders. The second is all that macOS and Windows have."""
    if request.param == "unmounted":
        monkeypatch.setattr(search, "can_mount", lambda root: False)
    elif not testing.can_mount(str(shop)):
        pytest.skip("this system allows no private mount")
    return request.param == "mounted"


def finds_the_step(cli, stage, command):
    _, found = bisect(cli, stage, f"{{ {command}; }} || exit 200; {IS_RIGHT}")
    assert (found["first_bad"] or {}).get("checkpoint") == "4.2", found
    return found


def refusal(cli, stage, home):
    ran = cli.run("bisect", stage.id, "--run", f"touch {home}/ran", "--yes")
    assert (ran.status, (home / "ran").exists()) == (1, False)
    return ran.err


@pytest.mark.parametrize(
    "spelling", ["{shop}/dev.db", "${{NONE:-{shop}/dev.db}}", "$HOME/shop/dev.db", "~/shop/dev.db", "{home}/now/dev.db"]
)
def test_a_path_in_a_file_leads_to_the_copy(broken, shop, cli, home, is_mounted, spelling):
    (home / "now").symlink_to("shop")
    broken.put("node_modules/env", f"DB={spelling.format(shop=shop, home=home)}\n".encode())
    broken.put("dev.db", b"rows\n")
    before = tree_of(shop)
    finds_the_step(cli, broken, '. node_modules/env; echo changed > "$DB"; grep -q changed dev.db')
    assert tree_of(shop) == before


def test_a_path_in_the_command_leads_to_the_copy(broken, shop, cli, is_mounted):
    finds_the_step(cli, broken, f"touch {shop}/new && test -e new")
    assert not (shop / "new").exists()


def test_a_path_that_the_test_works_out_leads_to_the_copy(broken, shop, cli, is_mounted):
    if not is_mounted:
        pytest.skip("only a mount can catch this")
    finds_the_step(cli, broken, 'name=sh; touch "$HOME/${name}op/new" && test -e new')
    assert not (shop / "new").exists()


@pytest.mark.parametrize("target", ["../shared", "{home}/shared"])
def test_what_a_link_leads_to_is_copied_too(broken, shop, cli, home, is_mounted, target):
    (shared := home / "shared").mkdir()
    (shared / "package.js").write_text("real\n")
    (shared / "further").symlink_to(home / "secrets")
    (home / "secrets").write_text("real\n")
    (shop / "node_modules/linked").symlink_to(target.format(home=home).replace("..", "../.."))
    (shop / "node_modules/log").symlink_to(home / "not-yet.log")
    before = tree_of(home / "shared")
    vandal = "cd node_modules; echo x > linked/package.js && echo x > linked/further && echo x > log && cd .."
    finds_the_step(cli, broken, f"grep -q . node_modules/linked/further && {vandal}")
    assert (tree_of(shared), (home / "secrets").read_text(), (home / "not-yet.log").exists()) == (
        before,
        "real\n",
        False,
    )


def test_a_virtual_environment_and_its_editable_install_are_the_copys(broken, shop, cli, is_mounted):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop / "node_modules/venv"], check=True)
    (site,) = (shop / "node_modules/venv").glob("lib/*/site-packages")
    (site / "shop.pth").write_text(f"{shop}\n")
    script = "import importlib.util as u, os, site; open(site.getsitepackages()[0] + '/new', 'w'); "
    script += "assert os.path.samefile(u.find_spec('pay').origin, 'pay.py')"
    finds_the_step(cli, broken, f'. node_modules/venv/bin/activate; python -I -c "{script}"')
    assert not (site / "new").exists()


def test_an_editable_install_outside_is_served_or_refused(broken, shop, cli, home, is_mounted, monkeypatch):
    (site := home / "env/lib/python3.12/site-packages").mkdir(parents=True)
    (site / "shop.pth").write_text(f"{shop}\n")
    monkeypatch.setenv("VIRTUAL_ENV", str(home / "env"))
    if is_mounted:
        finds_the_step(cli, broken, f'test "$(cat {site}/shop.pth)/pay.py" -ef pay.py')
    else:
        assert "shop.pth" in refusal(cli, broken, home)


def test_a_binary_file_that_names_the_project_is_served_left_out_or_refused(broken, shop, cli, home, is_mounted):
    broken.put("node_modules/built", b"\0%b/new" % bytes(shop))
    found = finds_the_step(cli, broken, "touch $(tr -d '\\0' < node_modules/built) ok")
    assert (bool(found["warnings"]), (shop / "new").exists()) == (not is_mounted, False)
    if not is_mounted:
        broken.put("own.bin", b"\0%b/new" % bytes(shop))
        assert "own.bin" in refusal(cli, broken, home)


def test_a_link_to_the_home_folder_is_refused(broken, shop, cli, home, is_mounted):
    (shop / "node_modules/up").symlink_to(home)
    assert "node_modules/up" in refusal(cli, broken, home)


def test_a_link_to_too_much_is_read_only_or_refused(broken, shop, cli, home, is_mounted):
    (data := home / "data").mkdir()
    with open(data / "large", "wb") as file:
        file.truncate(mirror.MOST_LINKED_BYTES + 1)
    (shop / "node_modules/data").symlink_to(data)
    if is_mounted:
        found = finds_the_step(cli, broken, "! rm node_modules/data/large && test -s node_modules/data/large")
        assert str(data) in found["warnings"][0]
    else:
        assert "node_modules/data" in refusal(cli, broken, home)


@pytest.mark.parametrize("next_command", ["collect", "bisect"])
def test_a_killed_searchs_copy_is_private_and_goes_with_the_next_run(broken, cli, home, tmp_path, next_command):
    command = f"mkdir kept; touch kept/a; chmod 500 kept; touch {home}/began; sleep 60"
    with subprocess.Popen([*COMMAND, "bisect", broken.id, "--run", command, "--yes"]) as process:
        while not (home / "began").exists() and process.poll() is None:
            time.sleep(0.02)
        cli.json("collect", "--yes")
        started = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    (left,) = (tmp_path / "scratch").iterdir()
    assert (left.stat().st_mode & 0o777, (left / "shop/pay.py").exists()) == (0o700, True)
    cli.run(*(["collect"] if next_command == "collect" else ["bisect", broken.id, "--run", "true"]), "--yes")
    assert not list((tmp_path / "scratch").iterdir())
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(started, 2)[1])
