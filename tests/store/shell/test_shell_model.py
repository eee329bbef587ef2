"""The model of the shell against real bash, sed and perl. Whatever it predicts must be right."""

import random
import shlex
import subprocess
import sys

import pytest

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.sed import sed_editor
from tests.store.real_shell import UNSURE, compare, files_in, fill, install_programs, modelled, predicted, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The tables are written for GNU's programs")

PROJECT = {
    "a.txt": b"one two\nTAX = 5\nthree two two\n",
    "b.txt": b"no final newline",
    "crlf.txt": b"one\r\ntwo\r\n",
    "my notes.md": "caf\u00e9 one\n".encode(),
    ".hidden.txt": b"hidden\n",
    "src/cart.py": b"def total(x):\n    return x\n",
    "src/pay.py": b"import cart\n",
    "src/deep/util.py": b"import cart\n",
    "app/[id]/page.tsx": b"page\n",
    "app/i/page.tsx": b"other\n",
}
EVERYDAY = [
    "cat > n <<'E'\n  $x `y` \\n \\\n\n\tz\nE",
    'cat <<"E" > n\n$x\nE',
    "cat <<\\E >> a.txt\n$x\nE",
    'cat > n <<E\nx \\$x \\\\ \\n \'a\' "b" \\" $ c\\\nd\nE',
    "cat > n <<-E\n\t\ta\n\t b\n\tE",
    "cat > n <<'E'\nE",
    "cat > n <<'E'\n\n\n  a\n\nE\necho b >> n",
    "cat <<E | tee n m > /dev/null\na\nE",
    "cat > n <<'E' && chmod +x n\n#!/bin/sh\nE",
    "mkdir -p x/y && cat > x/y/n <<'E'\ncaf\u00e9\nE",
    "cat > n <<'A'\n1\nA\ncat > m <<'B'\n2\nB\n",
    "tee -a a.txt <<< 'x y'",
    "echo a  'b  c' \"d\"e >> a.txt",
    "echo -n a > n; echo >> n; echo -e 'a\\tb' >> n",
    "echo a > n b",
    "> n echo a",
    "echo a && echo b > n",
    "echo a > n 2>&1",
    "echo a \\\n  b > n",
    "echo '*' \"?\" \\[ {} a,b $'x\\ty' > n",
    "printf '%s\\n' a b > n; printf 'x%%\\t%d\\n' 3 >> n",
    ": > a.txt",
    "> a.txt",
    "truncate -s 0 a.txt",
    "touch a.txt n src/{x,y}.py f{1..3}",
    "chmod 755 a.txt; chmod u+x,go-r b.txt; chmod -R g+w src",
    "sed -i 's/TAX = 5/TAX = 7/' a.txt",
    "sed -i 's/def total(/def sum_up(/' src/cart.py",
    "sed -i 's/two/2/g' a.txt crlf.txt",
    "sed -i 's/two/[&]/2;s/ONE/1/I' a.txt",
    "sed -i -e 's|one|a/b|' -e '2d' a.txt",
    "sed -i.bak 's/final/last/' b.txt",
    "sed -E -i 's/([A-Z]+) = ([0-9]+)/\\2 = \\1/' a.txt",
    "sed -Ei 's/(one|three) /\\1_/' a.txt",
    "sed -i 's/\\bcart\\b/basket/g' src/*.py src/*/*.py",
    "sed -i '/TAX/d;$s/$/!/' a.txt",
    "sed -i '2,$s/^/# /' a.txt",
    "sed -i '/one/,/TAX/d' a.txt",
    "sed -i 's/[[:space:]]*$//' crlf.txt",
    "sed -i 's/one/tw\u00f6/' 'my notes.md'",
    "sed -i '1i import os' src/pay.py",
    "sed -i '/def/a\\    pass' src/cart.py",
    "sed -i '$a end' b.txt",
    "echo one > .env; sed s/one/1/ -i .env",
    "echo one > .env; sed -e s/one/1/ -i .env",
    "echo one > .env; sed s/one/1/ -i .env a.txt",
    "perl -pi -e 's/(\\w+) = (\\d)/$2 = $1/g' a.txt",
    "perl -i.bak -pe 's/two/2/' a.txt",
    "perl -0pi -e 's/two\\nTAX/x/' a.txt",
    "mv a.txt n.txt",
    "mv a.txt b.txt",
    "mv a.txt src",
    "mv a.txt b.txt src/",
    "mv -t src a.txt",
    "mv src lib",
    "mv src/ lib/",
    "mv src app",
    "mkdir lib && mv src lib",
    "mkdir lib && mv src/*.py lib/",
    "mkdir lib && mv src/* lib",
    "mv src/cart.{py,old}",
    "mv a.txt t && mv b.txt a.txt && mv t b.txt",
    "mv src lib && mv lib/cart.py lib/x.py && rm lib/p*",
    "cp a.txt n && rm a.txt",
    "cp -r src lib",
    "cp -r src app",
    "cp -r src/. app",
    "cp src/*.py app",
    "rm *.txt",
    "rm -rf src nothing",
    "rm -f '*.txt'",
    "rm 'app/[id]/page.tsx'",
    "rm app/[id]/page.tsx",
    "rm -r */",
    "rm -r src; cp -r app src",
    "rm src; true",
    "unlink a.txt",
    "rm -- my\\ notes.md",
    "cd src && rm cart.py && cd .. && rm a.txt",
    "cd src || exit 1; rm cart.py",
    "(cd src; rm cart.py); rm a.txt",
    "cd src && cat > n <<'E'\na\nE\nls",
    "mkdir -p x/y && echo a > x/y/n; mv a.txt x; ls",
    "cd src; rm cart.py; cd ..; touch n",
    "cat > n <<'E'\n\\documentclass{book}\nE",
    "echo a\n\\rm a.txt",
    "HOME=src; rm ~/cart.py",
    "cat - <<'E' > n\na\nE",
    "pushd src; touch n; popd; touch m",
    "bash -c 'cd src && echo a > n'",
    "bash <<'E'\nrm a.txt\nE",
    "env A=1 timeout 5 rm a.txt",
    'for f in a.txt crlf.txt; do sed -i s/one/1/ "$f"; done',
    'D=src; F=cart; mv $D/$F.py "${D}/x.py"',
    "N=5; cat > n <<E\nn = $N ${N}\nE",
    "grep -c one a.txt | wc -l; ls > /dev/null # > n",
]
TRICKY = [
    "echo 'a\\nb' > n",
    "echo $RANDOM > n",
    "echo * > n",
    "echo a > n > m",
    "echo a 2> n",
    "echo a >&2 > n",
    "echo a > n | cat > m",
    "echo a >&2 | tee n",
    "cat > n <<E\n$(echo a) `echo b` $((1+1))\nE",
    "cat > n <<E\n$(rm a.txt)\nE",
    "cat > n <<E\n`rm a.txt`\nE",
    "cat > n <<'E'\nEx\n E\nE",
    "cat > n <<'E'\na\nE \nE",
    "cat > n <<'E'\nunfinished",
    "cat > n <<E\na\\\nE\nE",
    "cat <<A > n; cat <<B > m\n1\nA\n2\nB",
    "cat <<'E' | sort > n\nb\na\nE",
    "cat <<'E' > n || rm a.txt\nb\nE",
    "cat > n <<'E'\r\na\r\nE\r\n",
    "echo a\r > n",
    "echo a\\\nb > n",
    "echo a \\  b > n",
    "echo \"a\"'b'$ a#b ==  > n",
    "echo 1 2>n",
    "echo a 0>n",
    "echo {a,b}{1,2} {a} {a,{b,c}} > n",
    "printf '%5s\\101' a > n",
    "{ echo a; echo b; } > n",
    "{ echo a > n; echo bbbb; } > n",
    "for i in 1 2; do echo $i; done >> a.txt",
    "exec > n; echo a",
    "exec 3> n; echo x > n; echo aaaa >&3",
    "false && rm a.txt; true",
    "true || rm a.txt",
    "! true && rm a.txt; true",
    "if false; then rm a.txt; else rm b.txt; fi",
    "if true; then cd src; fi; touch n",
    "false && cd src; touch n",
    "cd nowhere; echo a > n",
    "cd nowhere; mkdir -p x; echo a > x/n",
    "cd nowhere && rm ../a.txt; true",
    "mkdir no/where; echo a > no/where/n; true",
    "echo a > nowhere/n; echo b > nowhere/m; true",
    "mv nothing.txt a.txt; true",
    "(false || exit 1; rm a.txt); true",
    "(set -e; false; rm a.txt); true",
    "bash -ec 'false; rm a.txt'; true",
    "exec true; rm a.txt",
    "f() { exit 0; }; f; rm $PWD/b.txt a.txt",
    "true || cd src && touch n",
    "IFS=.; F=a.txt; rm -f $F",
    "F=a.txt; export F=b.txt G=$F; rm $G",
    "cat > n <<E\n\\$x\nE",
    "cat > n <<E\n  $(rm a.txt)\nE",
    "cat > n <<E\n$(echo $(rm a.txt))\nE",
    "rm a.txt > nowhere/n; true",
    "rm a.txt < nothing; true",
    "mv src b.txt; true",
    "cp -r src src/n",
    "true || mkdir lib; cp a.txt lib",
    "touch src",
    "rm -rf a.txt/",
    "for F in n m; do cp -r src m; done",
    "echo a\\\n# > n",
    "F=a\\\necho x > n; true",
    "F=a; echo $F\\\nb > n",
    "cat > n <<E\na\\\nE\necho z >> m",
    "cat > n <<'E'\n\\\n#\nE",
    "echo - $\t >> n",
    "echo == 1'a' >n; echo 'b' > m",
    "F=a; echo $F{b,c} {x,$F}y > n",
    "case a in b) rm a.txt;; esac",
    "f() { rm a.txt; }; true",
    "f() { cd src; }; f; touch n",
    "rm() { :; }; rm a.txt",
    "test -f a.txt && exit 0; rm a.txt",
    "rm a.txt & wait",
    "cd src & wait; touch n",
    "cd src | true; touch n",
    "for i in 1 2; do echo a >> n; break; done",
    "for i in 1 2; do false && continue; echo a >> n; done",
    "seq 3 | while read i; do echo a >> n; done",
    "for f in *.txt; do mv $f $f.old; done",
    "F=a.txt; F=b.txt true; rm $F",
    "F=a.txt; (F=b.txt); rm $F",
    "F=a.txt; read F <<< b.txt; rm $F",
    "F=a.txt; if true; then F=b.txt; fi; rm $F",
    "F=a; F+=.txt; rm $F",
    "F='a.txt b.txt'; rm $F",
    "F=(a.txt b.txt); rm $F",
    "set -f; rm -f *.txt",
    "set -e; false; rm a.txt",
    "shopt -s dotglob; rm *.txt",
    "mv -n a.txt b.txt",
    "mv -b a.txt b.txt",
    "mv a.txt nowhere/n; true",
    "mv a.txt nowhere/; true",
    "echo a > nowhere/n; true",
    "cp src lib; true",
    "cp --parents src/cart.py app",
    "rm -i a.txt",
    "rm a.txt/; true",
    "sed -i '' 's/one/1/' a.txt; true",
    "sed -n -i 's/one/1/p' a.txt",
    "sed -ie 's/one/1/' a.txt",
    "sed -i 's/one/\\U&/' a.txt",
    "sed -E -i 's/t|two/x/' a.txt",
    "sed -i 's/caf./x/' 'my notes.md'",
    "sed -i 's/one/1/w n' a.txt",
    "sed -i s/o/oo/ a.txt a.txt",
    "perl -pi -e 's/one/$x@y/' a.txt",
    "perl -ni -e 'print if /one/' a.txt",
    "find . -name '*.py' -exec sed -i s/cart/x/ {} +",
    "find src -name '*.py' -delete",
    "find . ! \\( -name '*.py' \\) -type f -delete",
    "find src -name '*.py' -printf 'a.txt\\n' | xargs rm -f",
    "find src -name '*.py' -exec sh -c 'rm a.txt' \\;",
    "grep -rl cart src | xargs sed -i s/cart/x/",
    "echo a.txt | xargs rm",
    "sort -o a.txt a.txt",
    "awk '{print > \"n\"}' a.txt",
    "eval 'rm a.txt'",
    "sh -c 'echo -e a > n'",
    "echo a | tee >(cat > n) > m; sleep 0.1",
    "rm a.txt\nif then (((",
]


@pytest.fixture(autouse=True)
def programs(tools):
    install_programs(tools)


@pytest.mark.parametrize("command", EVERYDAY)
def test_everyday_commands_are_predicted(tmp_path, command):
    assert compare(command, fill(tmp_path / "p", PROJECT)) == set()


@pytest.mark.parametrize("command", TRICKY)
def test_tricky_commands_are_never_predicted_wrongly(tmp_path, command):
    compare(command, fill(tmp_path / "p", PROJECT))


def random_command(rng, depth=0):
    def name():
        return rng.choice(["a.txt", "b.txt", "n", "m", "src", "src/cart.py", "src/n", "lib", "lib/", "lib/n", "$F"])

    def word():
        pieces = [
            "a",
            "1",
            "-n",
            "'b c'",
            '"$F"',
            "$F",
            "\\ ",
            "\\\n",
            "#",
            "=",
            "{a,b}",
            "''",
            "\\$",
            "!",
            "\u00e9",
            "%",
        ]
        return "".join(rng.choices(pieces, k=rng.randint(1, 3)))

    def simple():
        return rng.choice([
            f"echo {word()} {word()} {rng.choice(['>', '>>', '2>'])}{rng.choice(['', ' '])}{name()}",
            f"echo {word()} | tee {name()}", f"mv {name()} {name()}", f"cp {name()} {name()}", f"rm {name()}",
            f"cp -r {name()} {name()}", f"rm -rf {name()}", f"touch {name()}", "mkdir -p lib", "mkdir lib",
            f"sed -i s/o/0/ {name()}", f"F={rng.choice('nm')}", "true", "true", "false", "rm -f *.txt", "mv *.txt src",
            "cd src", "cd lib", f"bash -c 'cat > {name()} <<E\nx\nE'",
        ])  # fmt: skip

    def part():
        if depth > 0 or rng.random() < 0.8:
            return simple()
        shape = rng.choice(["( {} )", "{{ {}\n}}", "if {}\nthen touch m; fi", "for F in n m; do {}\ndone"])
        return shape.format(random_command(rng, depth + 1))

    joints = ["; ", "; ", "\n", " && ", " && ", " || "]
    return "".join(part() + rng.choice(joints) for _ in range(rng.randint(0, 3))) + part()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_commands(tmp_path, seed):
    rng = random.Random(seed)
    small = {name: PROJECT[name] for name in ("a.txt", "b.txt", "src/cart.py")}
    left_open = [compare(f"F=n; {random_command(rng)}", fill(tmp_path / str(n), small)) for n in range(100)]
    assert left_open.count(set()) > 20


def random_syntax(rng):
    """Only `echo` and `cat` can run here, and only into this folder."""
    pieces = [*"aE1   \t\\'\"$#={},[]!-+%:@\u00e9\u00a0\r()", "\\\n", "''", '""', "$F", "${F}", "==", "\\n"]

    def text(*more):
        return "".join(rng.choices([*pieces, *more], k=rng.randint(1, 6)))

    def one():
        body = "\n".join(text("\n", "`echo`") for _ in range(rng.randint(1, 2)))
        opening = rng.choice(["<<E", "<<'E'", '<< "E"', "<<-E"])
        echoes = [f"echo {text()} >> n", f"echo {text()}>m", f"echo >>n {text()}", f"echo {text()}", f"F={text()}"]
        return rng.choice([*echoes, f"cat {opening} >> n\n{body}\nE", f"cat >> m {opening}\n{body}\nE"])

    return "F=x\n" + "\n".join(one() for _ in range(rng.randint(1, 2))) + "\necho z >> n"


def test_random_syntax(tmp_path):
    rng = random.Random(0)
    left_open = [compare(random_syntax(rng), fill(tmp_path / str(n), {"n": b""})) for n in range(200)]
    assert left_open.count(set()) > 50


def test_a_pattern_may_also_match_files_that_nobody_knows_of(tmp_path):
    commands = modelled([run("touch *.none", tmp_path)], tmp_path, [])
    assert [gap.scope for gap in commands.gaps if gap.reach is Reach.UNLISTED_FILES] == [
        (str(tmp_path), (".none",), True)
    ]


def random_pattern(rng, extended, depth=0):
    mark = "" if extended else "\\"
    atoms = ["a", "a", "b", "b", "c", " ", ".", "[ab]", "[^a]", "[a-c]", "\\.", "\\w", "\\s", "[[:alpha:]]", "\u00e9"]
    repeats = ["*", "*", f"{mark}+", f"{mark}?", f"{mark}{{1,2{mark}}}"]
    parts = []
    for _ in range(rng.randint(1, 3)):
        if depth < 2 and rng.random() < 0.2:
            choices = [random_pattern(rng, extended, depth + 1) for _ in range(rng.choice([1, 1, 2]))]
            parts.append(f"{mark}(" + f"{mark}|".join(choices) + f"{mark})")
        else:
            parts.append(rng.choice(atoms if rng.random() < 0.93 else ["^", "$", "\\b", "\\<", "(", "+", "\\n"]))
        if rng.random() < 0.3:
            parts.append(rng.choice(repeats))
    return rng.choice(["", "", "", "", "^"]) + "".join(parts) + rng.choice(["", "", "", "", "$"])


def random_sed(rng):
    extended = rng.random() < 0.5
    commands = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        address = rng.choice(["", "", "", "", "2", "$", "2,4", "3,$", "/a/", "/b/,/c/", "2,/a/", "/c/,4", "/^$/!"])
        pattern = random_pattern(rng, extended)
        parts = ["X", "&", "\\&", "\\n", "\\/", "\u00e9", *(["\\1", "\\1"] if "(" in pattern else [])]
        new = "".join(rng.choices(parts, k=rng.randint(0, 3)))
        substitution = f"s/{pattern}/{new}/{rng.choice(['', '', 'g', 'g', '2', 'I', 'gI'])}"
        others = ["d", "a new", "i\\  new", "c\\\nnew\\nlines"]
        commands.append(address + (substitution if rng.random() < 0.8 else rng.choice(others)))
    return f"sed -i {'-E' if extended else ''} " + " ".join(f"-e {shlex.quote(command)}" for command in commands)


def random_perl(rng):
    pattern = random_pattern(rng, extended=True)
    new = "".join(rng.choices(["X", "&", "\\n", "\\/", "$1", "\u00e9"], k=rng.randint(0, 2)))
    return f"perl {rng.choice(['-pi', '-0pi'])} -e " + shlex.quote(f"s/{pattern}/{new}/{rng.choice(['', 'g', 'gi'])}")


def random_text(rng):
    letters = "aaabbbcA ." + rng.choice(["", "", "\u00e9", "\r"])
    lines = ["".join(rng.choices(letters, k=rng.randint(0, 7))) for _ in range(rng.randint(0, 7))]
    return ("\n".join(lines) + rng.choice(["\n", "\n", ""])).encode()


@pytest.mark.slow
@pytest.mark.parametrize("make", [random_sed, random_perl])
@pytest.mark.parametrize("seed", range(2))
def test_random_scripts(tmp_path, make, seed):
    rng = random.Random(seed)
    changed = 0
    for _ in range(150):
        fill(tmp_path / "p", {name: random_text(rng) for name in "wxyz"})
        command, before = f"{make(rng)} w x y z; true", files_in(tmp_path / "p")
        done = run(command, tmp_path / "p", rng.choice(["C", "C.UTF-8"]))
        prediction, after = predicted(modelled([done], tmp_path / "p", before), before), files_in(tmp_path / "p")
        for path, file in prediction.items():
            assert file in (UNSURE, after[path]), (command, before[path])
            changed += file not in (UNSURE, before[path])
    assert changed > 60


def test_bsd_sed_is_modelled_only_where_it_agrees_with_gnu():
    edit = sed_editor("s/a/b/", extended=False, gnu=False)
    real = subprocess.run(["sed", "s/a/b/"], input=b"a a\n", capture_output=True).stdout
    assert (edit(b"a a\n"), edit(b"no newline")) == (real, None)
    scripts = [r"s/a\+/b/", r"s/\ba/b/", r"s/a/\n/", "1i text"]
    assert [script for script in scripts if sed_editor(script, extended=False, gnu=False)] == []


def test_patterns_that_could_take_very_long_are_not_tried():
    assert sed_editor("s/(a*)*b/x/", extended=True, gnu=True) is None
    assert sed_editor("s/.*a.*a.*a.*[bc]/x/", extended=True, gnu=True)(b"a" * 5000) is None
