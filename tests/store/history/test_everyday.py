"""Everyday commands, really run, with nothing set up: what comes back by default, and what is only listed."""

import os
import sys
from pathlib import Path

import pytest

from tests.store.live_day import LiveSession, after_default_restore, files_of, install_scripts
from tests.support import posix_only

pytestmark = posix_only
CART = b"import tax\n\nTAX = 5\nFREE_FROM = 50\n\n\ndef total(prices):\n    return sum(prices)\n"
PATCH = "--- a/src/cart.py\n+++ b/src/cart.py\n@@ -2,3 +2,3 @@\n \n-TAX = 5\n+TAX = 7\n FREE_FROM = 50\n"
SCRIPT = "import pathlib; p = pathlib.Path('src/cart.py'); p.write_text(p.read_text().replace('TAX = 5', 'TAX = 7'))"
RAISE = "sed -i 's/TAX = 5/TAX = 7/' src/cart.py"
REWRITES = [
    f'python3 -c "{SCRIPT}"',
    f"python3 - <<'END'\n{SCRIPT}\nEND",
    "perl -pi -e 's/TAX = 5/TAX = 7/' src/cart.py",
    "awk '{gsub(/prices/, \"amounts\")} 1' src/cart.py > tmp && mv tmp src/cart.py",
    "sed 's/TAX = 5/TAX = 7/' src/cart.py > src/cart.py.new && mv src/cart.py.new src/cart.py",
    "grep -v 'FREE_FROM = 50' src/cart.py > tmp && cat tmp > src/cart.py && rm tmp",
    "echo 'DEBUG = 1' | tee -a src/cart.py",
    f"patch -p1 <<'END'\n{PATCH}END",
    f"git apply <<'END'\n{PATCH}END",
    "cd src && sed -i 's/TAX = 5/TAX = 7/' cart.py",
    "find . -name '*.py' -exec sed -i 's/prices/amounts/g' {} +",
    "grep -rl prices src | xargs sed -i 's/prices/amounts/g'",
    "for f in src/*.py; do sed -i 's/prices/amounts/g' $f; done",
    f"git stash -q && pytest; git stash pop -q; {RAISE}",
    f"{RAISE} && git commit -qa --amend --no-edit",
    f"git checkout -qb topic && {RAISE} && git commit -qam Tax",
    f"cp src/cart.py ../cart.bak && {RAISE} && pytest; cp ../cart.bak src/cart.py; echo 'X = 1' >> src/cart.py",
    "mv src lib",
    "git mv src lib",
    "git mv src lib && git commit -qm Move && sed -i 's/TAX = 5/TAX = 7/' lib/cart.py",
    "mkdir app && mv src app/",
    "mv src docs",
    "cp -r src lib",
    "mv notes ideas",
    "echo 'MORE=1' >> .env",
    "mv .env .env.local",
    "mkdir -p tests && touch tests/__init__.py && printf 'x = 1\\n' | tee tests/test_x.py",
]


@pytest.fixture
def session(places, shop, tools):
    install_scripts(tools)
    session = LiveSession(places, shop)
    files = {"src/cart.py": CART, "src/pay.py": b"def pay():\n    pass\n", "docs/a.md": b"# Shop\n"}
    for name, data in (files | {".gitignore": b".env\n"}).items():
        session.put(name, data)
    session.by_hand("git init -qb main && git add -A && git commit -qm Start")
    session.by_hand("echo KEY=1 > .env; mkdir notes; echo never committed > notes/todo.txt")
    with session.turn("Say hello"):
        pass
    return session


@pytest.mark.parametrize("command", REWRITES)
def test_all_comes_back_by_default(session, shop, command):
    session.run(command)
    now = files_of(shop)
    assert now != session.befores[0]
    for number in (1, 2):
        plan = session.rewind(number)
        assert {os.path.relpath(item.path, shop): item.reason for item in plan.items if item.reason} == {}
        assert after_default_restore(plan, now) == session.befores[0]


@pytest.mark.parametrize("command", [REWRITES[0], REWRITES[3], REWRITES[7]])
def test_a_file_that_was_typed_in_after_the_command_is_still_listed(session, shop, command):
    session.run(command)
    session.by_hand("echo '# check the rounding' >> src/cart.py")
    plan = session.rewind(2)
    assert [item.path for item in plan.items] == [str(shop / "src/cart.py")] and not plan.chosen()


@pytest.mark.parametrize("command", REWRITES[:20])
@pytest.mark.slow
def test_a_line_typed_before_the_command_stays(session, shop, command):
    session.by_hand("echo '# check the rounding' >> src/cart.py")
    session.run(command)
    for plan in (session.rewind(1), session.rewind(1, merge=True), session.rewind(2), session.revert(2)):
        assert b"# check the rounding" in b"".join(after_default_restore(plan, files_of(shop)).values())


@pytest.mark.parametrize("before_it", ["chore", f'python3 -c "{SCRIPT}"'])
def test_a_real_formatter_is_taken_back_although_a_program_ran_before_it(before_it, places, shop, tools):
    install_scripts(tools)
    session = LiveSession(places, shop)
    session.put("src/cart.py", CART + b"\n\nA = br'\\xA6' + \\\n    b''\nB = 0Xff\n")
    session.by_hand("git init -qb main && git add -A && git commit -qm Start")
    with session.turn():
        session.sh(before_it)
    with session.turn():
        session.sh(f"{Path(sys.executable).with_name('ruff')} format --isolated src")
    with session.turn():
        session.edit("src/cart.py", "FREE_FROM", "FREE")
    prompt = 2 if before_it == "chore" else 1
    assert after_default_restore(session.rewind(prompt), files_of(shop)) == session.befores[prompt - 1]
