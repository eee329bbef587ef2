"""A command that would grow without end in our model is a gap, and the rest of the session still comes back."""

import subprocess
import sys

import pytest

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import Unnamed
from ckpt_tui.store.shell.kinds import ShellKind
from ckpt_tui.store.shell.model import operations_of
from ckpt_tui.store.shell.sed_writes import files_written_by
from tests.support import COMMAND, PARTIAL, commit, edited

LARGE = "a=xxxxxxxx; " + 'a="$a$a"; ' * 17
GROWING = {
    "a variable": "a=xxxxxxxx; " + 'a="$a$a"; ' * 40 + "rm $(echo $a)",
    "one word": LARGE + 'echo "' + "$a" * 3000 + '" > f',
    "braces": LARGE + 'rm "$a"{1..999}',
    "printf": LARGE + 'printf "$a%s" {1..999} > f',
    "loops": "for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do x=1; done; done; done",
    "appends": "for i in {1..999}; do echo " + "x" * 3000 + " >> f; done",
    "names": "rm " + " ".join(f"f{number}" for number in range(50_000)),
}
GROWING_WHEN_PLAYED = {
    "sed": "sed -i '" + "s/./&&/g;" * 40 + "' d/text",
    "sed in a loop": "for i in {1..60}; do sed -i 's/./&&/g' d/text; done",
    "perl": "perl -pi -e '" + "s/(.)/$1$1/g;" * 40 + "' d/text",
    "copies": "for i in {1..40}; do cp -r d e; mv e d/$i; done",
}


@pytest.mark.parametrize("name", GROWING)
def test_past_the_budget_a_command_may_have_written_anything(name):
    operations = operations_of(GROWING[name])
    assert (operations[-1].action, any(one.certain for one in operations)) == (Unnamed(Reach.ANY_FILE), False)


def test_so_may_one_in_powershell():
    doubling = '$v0="xxxxxxxx"; ' + "".join(f'$v{n + 1}="$v{n}$v{n}"; ' for n in range(40)) + "Set-Content f $v40"
    assert [one.action for one in operations_of(doubling, ShellKind.POWERSHELL)] == [Unnamed(Reach.ANY_FILE)]


def limited():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.skipif(sys.platform != "linux", reason="it limits a process's memory")
@pytest.mark.parametrize("name", ["a variable", "names", *GROWING_WHEN_PLAYED])
@pytest.mark.slow
def test_a_restore_and_the_hook_outlive_it(stage, shop, places, name):
    command = (GROWING | GROWING_WHEN_PLAYED)[name]
    stage.put("d/text", b"some text\n" * 50)
    commit(shop, stage.clock + 2)
    edited(stage).shell(command)
    done = subprocess.run([*COMMAND, "restore", stage.id, "1", "--yes"], preexec_fn=limited, capture_output=True)
    assert (done.returncode in (0, PARTIAL), (shop / "a.txt").read_text()) == (True, "old\n"), done.stderr
    naming = "import sys; from ckpt_tui.store.shell.targets import targets_of; targets_of(sys.stdin.read(), '/none')"
    subprocess.run([sys.executable, "-c", naming], input=command.encode(), preexec_fn=limited, check=True)


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("s/a/w b/;y/w/e/;/w x/p;\\|w y|d", []),
        ("1p; 2,$w my notes\n/a/{s|b|c|gw out\n}", ["my notes", "out"]),
        ("$!N;Wlog", ["log"]),
        ("a\\\nw text", []),
        ("s/a/b/e", None),
        ("1e rm a", None),
    ],
)
def test_what_a_sed_script_writes(script, files):
    assert files_written_by(script) == files
