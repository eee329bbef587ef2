"""What recorded commands may have written, and the facts that are made of them."""

import random

import pytest

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.evidence.commands.source import Commands
from ckpt_tui.store.facts.effects import Transfer, Unrecorded
from ckpt_tui.store.facts.events import Actor, Author, Reach
from ckpt_tui.store.shell.kinds import ShellKind
from ckpt_tui.store.shell.model import may_write, operations_of
from ckpt_tui.store.shell.traits import traits_of


def unnamed(commands):
    return [gap for gap in commands.gaps if gap.reach not in (Reach.NAMED_FILES, Reach.UNLISTED_FILES)]


@pytest.fixture
def recorded(shop):
    """Command number n runs from time 10 n, for a second."""

    def model(*texts, known=(), succeeded=True, played=True):
        actors = [Actor(Author.COMMAND, 10 * n, 10 * n + 1, command=text) for n, text in enumerate(texts, 1)]
        runs = [CommandRun(actor, str(shop), succeeded, root=str(shop)) for actor in actors]
        return Commands(runs).played_on(lambda: {str(shop / name): 0 for name in known}) if played else Commands(runs)

    return model


QUIET = [
    "git status --short && git diff --stat | head; git log --oneline -5; git stash list",
    "git add -A && git commit -m \"$(cat <<'E'\nrm (all) > it's\nE\n)\"",
    "git checkout -b topic",
    "rg -n 'a > b' src | sort | uniq -c",
    "find . -name '*.py' | xargs wc -l",
    "find . -type f -exec grep -l x {} \\;",
    "find . -name __pycache__ -type d -exec rm -rf {} +",
    "sed -n 1,20p a; awk '$3 > 5 {print $1}' a",
    'for f in src/*.py; do wc -l "$f"; done',
    "python3 -B -m ast a.py | wc -l",
    "python3 - <<'E'\nimport json\nprint(json.load(open('a')))\nE",
    "source .venv/bin/activate && python -m pytest -q 2>&1 | tail -5",
    "uv run ruff check . && ruff format --check . && mypy src",
    "npx tsc --noEmit; npx prettier --check .; npm test; pnpm --filter web build; npm run format:check",
    "cargo test && cargo clippy; go vet ./...; gofmt -l .; make test; ./gradlew test",
    "curl -s localhost:3000 | jq . > /dev/null",
    "java -version; node -v; mkdir -p out",
]


def test_commands_that_could_not_have_written_raise_no_doubt():
    assert [command for command in QUIET if may_write(command)] == []


@pytest.mark.parametrize(
    ("command", "reach", "folder", "ending"),
    [
        ("python3 tools/format.py", Reach.ANY_FILE, None, None),
        ("python3 -c \"open('a', 'w')\"", Reach.ANY_FILE, None, None),
        ("npx jest -u", Reach.ANY_FILE, None, None),
        ("npm run codegen", Reach.ANY_FILE, None, None),
        ("fd -e py -x rm", Reach.ANY_FILE, None, None),
        ("cd -; rm a", Reach.ANY_FILE, None, None),
        ("rm src/$A/../../a", Reach.ANY_FILE, None, None),
        ("npm run lint:fix", Reach.EXISTING_FILES, None, None),
        ("ruff format", Reach.EXISTING_FILES, None, ".py"),
        ("cd web && npx prettier --write src", Reach.EXISTING_FILES, "web/src", ".ts"),
        ("cd {shop}/core && cargo fmt", Reach.EXISTING_FILES, None, ".rs"),
        ("cd {shop}/web && npm install", Reach.ANY_FILE, None, "package-lock.json"),
        ("find src -name '*.py' -exec sed -i s/a/b/ {} +", Reach.EXISTING_FILES, "src", ".py"),
        ("find logs -name '*.log' -delete", Reach.ANY_FILE, "logs", ".log"),
        ("pytest", Reach.NOTHING_LIKELY, None, None),
    ],
)
def test_a_gap_takes_in_only_what_the_command_could_reach(recorded, shop, command, reach, folder, ending):
    (gap,) = unnamed(recorded(command.replace("{shop}", shop.as_posix())))
    assert (gap.reach, gap.scope.folder) == (reach, str(shop / (folder or "")))
    assert ending in gap.scope.endings if ending else gap.scope.endings == ()


@pytest.mark.parametrize(
    "command",
    ["black a.py", "sort -uo a.py b", "curl -sSLo a.py localhost", "git diff --output=a.py", "tar czf a.py src"],
)
def test_a_named_file_with_unknown_bytes(recorded, shop, command):
    commands = recorded(command)
    assert ([change.load() for change in commands.changes(str(shop / "a.py"))], unnamed(commands)) == (
        [Unrecorded()],
        [],
    )


def test_moves_are_noticed_wherever_they_stand():
    moving = [
        "git mv a b",
        "ls | xargs -I{} mv {} old/",
        "python3 -c \"import os; os.rename('a', 'b')\"",
        "rename a b *",
    ]
    others = ["cp a b", "echo mv a b", "git commit -m 'mv a b'", "python3 build.py"]
    assert [command for command in moving + others if traits_of(command, ShellKind.POSIX).moves] == moving


@pytest.mark.parametrize(
    ("command", "succeeded", "certain"),
    [
        ("ls && rm a", True, True),
        ("ls && rm a", False, False),
        ("ls || rm a", True, False),
        ("ls && rm a; ls", True, False),
        ("ls || exit 1; rm a", True, True),
        ("git rm a", True, True),
        ("git rm a; ls", True, False),
        ("sed -i '' s/x/y/ a", True, True),
    ],
)
def test_a_change_is_certain_only_if_the_call_shows_that_it_ran(recorded, shop, command, succeeded, certain):
    assert [change.certain for change in recorded(command, succeeded=succeeded).changes(str(shop / "a"))] == [certain]


def test_a_move_is_one_change_of_both_paths(recorded, shop):
    commands = recorded("git mv src lib", known=["src/a.py"])
    old, new = str(shop / "src/a.py"), str(shop / "lib/a.py")
    (change,) = commands.changes(old)
    assert commands.changes(new) == [change]
    assert (change.load(), change.paths) == (Transfer(old, new, moves=True), (old, new))


def test_a_pattern_matches_the_files_of_its_own_time(recorded, shop):
    commands = recorded("touch early.txt", "rm *.txt", "touch late.txt", known=["old.txt", "old.md"])
    assert {shown(path, str(shop)) for path in commands.paths(20, 21)} == {"early.txt", "old.txt"}


def test_what_a_command_names(recorded, shop):
    text = "rm a *.log; cp b c"
    commands, actor = recorded(text, played=False), Actor(Author.COMMAND, 10, 11, command=text)
    assert commands.named_by(actor) == [str(shop / name) for name in ("a", "*.log", "c")]
    assert commands.removed_by(actor) == [str(shop / "a")]


def test_git_calls_are_handed_on_in_order(recorded, shop):
    text = "git status; git -C web stash; echo a > b; git reset --hard"
    commands, (stash, reset) = recorded(text), recorded(text, played=False).git_runs
    assert (stash.cwd, stash.subcommand, reset.arguments) == (str(shop / "web"), "stash", ("--hard",))
    assert stash.time < commands.changes(str(shop / "b"))[0].time < reset.time


def test_no_text_breaks_the_model():
    rng = random.Random(0)
    pieces = [
        *" \n\\'\"`$(){}[]<>|&;*=#-/\u00e9\0\ud800",
        "<<E",
        "\nE\n",
        " -i ",
        " -c ",
        " -e ",
        " a ",
        "s/a/b/",
        "-exec",
    ]
    words = "for in do done if then fi case esac sed perl mv rm cd git find xargs bash python chmod npm env printf"
    pieces += [f" {word} " for word in words.split()]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in range(2000)]
    assert sum(bool(operations_of(text)) for text in texts) > 1000
