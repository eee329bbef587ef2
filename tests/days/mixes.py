"""What happens on a simulated day, and how often.

{a} and {b} are files, {new} a free name, {word} a word that {a} has once, and {mark} a new mark. A pair is a command
and what its stand-in program really does, which no record shows.
"""

from typing import NamedTuple

SWAP = "import pathlib; p = pathlib.Path('{a}'); p.write_text(p.read_text().replace('{word}', '{mark}'))"
APPEND = "import pathlib; p = pathlib.Path('{a}'); p.write_text(p.read_text() + 'py = {mark}\\n')"
SCRIPTS = {
    "tools/stamp.sh": b'echo "stamp = $2" >> "$1"\n',
    "tools/generate.sh": b'echo "made = $1" > "src/gen_$1.py"\necho "uses = $1" >> src/index.py\n',
    "tools/tidy.sh": b'mv "$1" "$2"\n',
}
COMMANDS = {
    "look": ["git status --short", "grep -c line {a}", "ls {folder}", "pytest", "pytest -q {a}"],
    "program": [
        *["chore"] * 6,
        ("chore", "echo 'chore = {mark}' >> {a}"),
        ("chore", "echo 'made = {mark}' > {new}"),
        "sh tools/stamp.sh {a} {mark}",
        "sh tools/generate.sh {mark}",
    ],
    "rough program": [
        ("chore", "sed -i 's/{word}/{mark}/' {a}"),
        ("chore", "rm {a}"),
        ("chore", "mv {a} {new}"),
        ("chore", "mv {a} {b}"),
        ("chore", "mv {folder} {new_folder}"),
        ("chore", "mv {a} {new}; sed -i 's/{word}/{mark}/' {new}"),
        ("pytest", "echo 'snapshot = {mark}' > {new}"),
        "sh tools/tidy.sh {a} {new}",
        "python3 -c \"import os; os.rename('{a}', '{new}')\"",
    ],
    "formatter": [
        "ruff format .", "ruff format {folder}", "ruff format {a}", "ruff check --fix -e .", "prettier --write .",
    ],
    "git checkout": ["git checkout -- {a}", "git restore .", "git checkout -qb topic{number}", "git checkout -q main"],
    "commit": ["git add -A && git commit -qm Work", "git add -A && git commit -qm Work", "git commit -qam Work"],
    "stash": ["git stash -q && pytest; git stash pop -q", "git stash -q && pytest; git stash pop -q", "git stash -q"],
    "rebase": ["git rebase -q main"],
    "rough git": [
        "git add {a} && git commit -q --amend --no-edit",
        "git mv {a} {new}",
        "git mv {folder} {new_folder}",
        "git mv {a} {new}; git status --short | head",
        "git rm -qf {a}",
        "git reset -q --hard",
        "git reset -q --hard HEAD~1",
        "git clean -fdq",
        "git stash pop -q",
    ],
    "remove": ["rm {a}", "rm -f {a}", "rm -rf {folder}"],
    "inline": [f'python3 -c "{SWAP}"', f'python3 -c "{APPEND}"', f"python3 - <<'END'\n{SWAP}\nEND"],
    "sed": ["sed -i 's/{word}/{mark}/' {a}", "cd {folder} && sed -i '1i top = {mark}' {base}"],
    "heredoc": ["cat > {new} <<'END'\nfirst = {mark}\nsecond = {mark}b\nEND", "echo 'added = {mark}' >> {a}"],
    "package": [("npm install {mark}", "echo 'needs {mark}' | tee -a package.json >> package-lock.json")],
    "move": ["mv {a} {new}", "mv {a} {new}", "cp {a} {new}", "mv {folder} {new_folder}"],
    "rough shell": [
        "sed -i.bak '/{word}/d' {a} && rm {a}.bak",
        "perl -pi -e 's/{word}/{mark}/' {a}",
        "echo 'added = {mark}' | tee -a {a} > /dev/null",
        "cat > {a} <<'END'\nfirst = {mark}\nEND",
        "cat {b} >> {a}",
        "awk '{{sub(/{word}/, \"{mark}\")}} 1' {a} > tmp && mv tmp {a}",
        "mv {a} {b}",
        "cp {a} {b}",
        "cp {a} keep.tmp && echo 'try = {mark}' >> {a} && pytest; mv keep.tmp {a}",
        "grep -q nothing {a} && rm {a} || true",
        "grep -rl {word} . --exclude-dir=.git | xargs sed -i 's/{word}/{mark}/'",
        "rm -f {folder}/*.py",
        "mkdir {new_folder} && mv {folder}/* {new_folder}",
    ],
}  # fmt: skip
GIT = ("git checkout", "commit", "stash", "rebase", "rough git")
# Each takes long enough for a person to save while it runs.
SLOW = [("pytest", ""), ("chore", ""), ("chore", "echo 'slow = {mark}' >> {a}"), ("npm run build", "")]
TYPING = ["sed -i '2i mine = {mark}' {a}", "echo 'mine = {mark}' >> {a}", "echo 'mine = {mark}' > {new}"]
RENAMING = ["mv {a} {new}", "mv {a} {new}", "mv {a} {b}", "mv {folder} {new_folder}", "rm {a}"]


class Mix(NamedTuple):
    """The weights of the session's calls, and of what happens between two prompts."""

    calls: dict[str, float]
    between: dict[str, float]
    files: int
    most_calls: int


# The shares are those of public sessions: of 100 calls, 20 are edits and about 6 are commands that may write.
ORDINARY = Mix(
    {"edit": 200, "write": 15, "look": 60, "commit": 10, "slow": 3, "program": 26, "formatter": 16, "git checkout": 5,
     "remove": 3, "inline": 3, "rebase": 2, "sed": 2, "stash": 2, "heredoc": 1.5, "package": 1.5, "move": 1.5},
    {"nothing": 65, "typing": 22, "renaming": 3, "another session": 10},
    files=8,
    most_calls=6,
)  # fmt: skip
# Few files, so that everything happens to the same ones.
ROUGH = Mix(
    {"edit": 24, "write": 5, "look": 2, "commit": 5, "slow": 5, "stopped": 2, "program": 5, "rough program": 9,
     "formatter": 4, "git checkout": 5, "rough git": 7, "stash": 2, "rebase": 1, "remove": 4, "inline": 3, "sed": 3,
     "heredoc": 3, "package": 1, "move": 6, "rough shell": 12},
    {"nothing": 30, "typing": 32, "renaming": 11, "another session": 13, "restore": 14},
    files=2,
    most_calls=3,
)  # fmt: skip
