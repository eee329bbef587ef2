"""A seeded day of ordinary work on part of Python's standard library, played in the real client.

Every new line carries a mark, `zq` and a number, so its author is known without asking ckpt-tui.
"""

import random
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from tests.client.lab import Headless
from tests.client.recorder import Story

PROMPTS = 20
BY_HAND = 0
MARK = re.compile(r"zq(\d+)")
_PACKAGES = ("email", "json", "concurrent", "wsgiref", "tomllib")
_FORMATTER = """import pathlib, random, sys
rule = sys.argv[1]
files = sorted(path for path in pathlib.Path("lib").rglob("*.py") if path.stat().st_size)
for path in random.Random(rule).sample(files, 3):
    path.write_text(f"# style zq{rule}\\n" + path.read_text())
"""
_MIX = {"edit": 46, "look": 15, "write": 7, "subagent": 6, "sed": 6, "heredoc": 4, "append": 3}
_MIX |= {"move": 3, "remove": 3, "format": 3, "commit": 4}
_MIX |= {"ruff": 4, "inline": 3, "perl": 2, "awk": 2, "xargs": 2, "generate": 2, "git mv": 2, "stash": 2}
_RUFF = shlex.quote(str(Path(sys.executable).with_name("ruff")))
_GENERATOR = 'echo "made = 1  # zq$1" > "lib/made_$1.py"; echo "# made zq$1" >> "$2"\n'


class Day(Story):
    """`authors` has each mark's prompt, and `typed` the files edited by hand, with the prompt that came before."""

    def __init__(self, lab, seed):
        super().__init__(lab)
        self.work, self.session, self.authors, self.typed = lab.work, "", {}, []
        self._random, self._renamed = random.Random(seed), {}
        library = Path(sysconfig.get_path("stdlib"))
        for source in (path for package in _PACKAGES for path in (library / package).rglob("*.py")):
            if source.stat().st_size < 30_000:
                (copy := self.work / "lib" / source.relative_to(library)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
        (self.work / "tools").mkdir()
        (self.work / "tools/format.py").write_text(_FORMATTER)
        (self.work / "tools/generate.sh").write_text(_GENERATOR)
        self.commit("true")

    def files(self):
        return sorted(str(path.relative_to(self.work)) for path in (self.work / "lib").rglob("*.py"))

    def marks(self, name):
        path = self.work / name
        return set(map(int, MARK.findall(path.read_text()))) if path.exists() else set()

    def first_name(self, name):
        return self.first_name(self._renamed[name]) if name in self._renamed else name

    def was_typed_in(self, name, since):
        return any(after >= since and first == self.first_name(name) for after, first in self.typed)

    def play(self):
        client, busy, dice = Headless(self.lab), [], self._random
        for number in range(1, PROMPTS + 1):
            usable = [name for name in self.files() if self._anchors(name)]
            busy = [name for name in busy if name in usable][-5:]  # work keeps coming back to the same files
            names = {dice.choice(busy if busy and dice.random() < 0.5 else usable) for _ in range(dice.randint(1, 5))}
            kinds = dice.choices(list(_MIX), list(_MIX.values()), k=len(names))
            calls = [self._calls(kind, number, name) for kind, name in zip(kinds, sorted(names), strict=True)]
            self.session = self.say(client, f"Prompt {number}", *(call for some in calls for call in some))
            busy += sorted(names)
            if dice.random() < 0.25:
                self._type(dice.choice([name for name in busy + usable[:3] if name in self.files()]), number)
        client.close()

    def _mark(self, author):
        mark = len(self.authors) + 1
        self.authors[mark] = author
        return mark

    def _anchors(self, name):
        """Starts of definitions that stand only once in the file."""
        text = (self.work / name).read_text()
        return [found for found in re.findall(r"def [a-z_]+\(", text) if text.count(found) == 1]

    def _calls(self, kind, number, name):
        mark, anchor = self._mark(number), self._random.choice(self._anchors(name))
        renamed, fresh = f"{anchor[:-1]}_zq{mark}(", f"lib/new_{mark}.py"
        body = "".join(f"def part_{part}():  # zq{mark}\n    return {mark}\n\n\n" for part in ("one", "two", "six"))
        if kind == "edit":
            return self.edit(name, anchor, renamed)
        if kind == "subagent":
            return [self.subagent(f"Task {mark}", self.edit(name, anchor, renamed))]
        if kind == "write":
            return [self.write(fresh, body)]
        if kind in ("move", "git mv"):
            self._renamed[fresh] = name
        looks = ["git status --short", "git diff --stat", f"grep -c def {name}", f"python3 -B -m ast {name} | wc -l"]
        inline = f"p = '{name}'; text = open(p).read(); open(p, 'w').write(text.replace('{anchor}', '{renamed}'))"
        commands = {
            "look": self._random.choice(looks),
            "sed": f"sed -i 's/{anchor}/{renamed}/' {name}",
            "heredoc": f"cat > {fresh} <<'END'\n{body}END",
            "append": f"echo '# todo zq{mark}' >> {name}",
            "move": f"mv {name} {fresh}",
            "remove": f"rm {name}",
            "format": f"python3 tools/format.py {mark}",
            "commit": f"git add -A && git commit -q --allow-empty -m 'Work {mark}'",
            "ruff": f"{_RUFF} format -q --no-cache {Path(name).parent}",
            "inline": f'python3 -c "{inline}"',
            "perl": f"perl -pi -e 's/{anchor[:-1]}\\(/{renamed}/' {name}",
            "awk": f"awk '1; END {{ print \"# awk zq{mark}\" }}' {name} > out.tmp && mv out.tmp {name}",
            "xargs": f"grep -lF '{anchor}' {name} | xargs sed -i 's/{anchor}/{renamed}/'",
            "generate": f"sh tools/generate.sh {mark} {name}",
            "git mv": f"git add {name} && git mv {name} {fresh}",
            "stash": "git stash -q && python3 -B -m ast tools/format.py | wc -l; git stash pop -q || true",
        }
        return [self.bash(commands[kind])]

    def _type(self, name, after_prompt):
        lines = (self.work / name).read_text().splitlines(keepends=True)
        mark = self._mark(BY_HAND)
        lines.insert(self._random.choice([n for n, line in enumerate(lines) if line == "\n"]), f"# mine zq{mark}\n")
        (self.work / name).write_text("".join(lines))
        self.typed.append((after_prompt, self.first_name(name)))
