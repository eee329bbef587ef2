"""What a program may have written, where its result can't be worked out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from itertools import pairwise

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell import tables
from ckpt_tui.store.shell.actions import Action, Unnamed, Write
from ckpt_tui.store.shell.formatters import FORMATTERS, formatted_by
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.scripts import MOVING_CODE, reach_of_script
from ckpt_tui.store.shell.words import blurred, is_device, place
from ckpt_tui.store.shell.wrappers import SHELLS

_ANYTHING = Unnamed(Reach.ANY_FILE)
_UNLIKELY = Unnamed(Reach.NOTHING_LIKELY)
# With the options that give the script itself.
_INTERPRETERS = {
    "python": ("-c",), "node": ("-e", "-p", "--eval", "--print"), "ruby": ("-e",), "perl": ("-e", "-E"),
    "php": ("-r",), "tsx": ("-e",), "ts-node": ("-e",), **dict.fromkeys(SHELLS, ()),
}  # fmt: skip
# Options whose value is not a verb or a file to work on.
_VALUED = (
    "--prefix", "--filter", "--cwd", "--dir", "--workspace", "--directory", "--config", "--manifest-path", "--file",
    "--project", "--line-length", "--select", "--ignore", "--exclude", "--extend-select", "--ext", "--profile",
    "--target-version", "--ignore-path", "--max-warnings", "--edition", "--log-level", "--package", "-C",
)  # fmt: skip
_OUTPUT_OPTIONS = {
    "curl": ("-o", "--output", "-c", "--cookie-jar", "-D", "--dump-header", "--trace", "--trace-ascii", "--stderr",
             "--libcurl", "--etag-save"),
    "wget": ("-O", "--output-document"), "less": ("-o", "-O", "--log-file"), "cloc": ("--out", "--report-file"),
    "scc": ("-o", "--output"),
    **dict.fromkeys(("sort", "shuf", "iconv", "base64", "http", "https", "xh", "pandoc"), ("-o", "--output")),
    **dict.fromkeys(("gcc", "g++", "cc", "c++", "clang", "clang++", "rustc", "tree"), ("-o",)),
    "find": ("-fprint", "-fprint0", "-fprintf", "-fls"), "pg_dump": ("-f", "--file"),
}  # fmt: skip
# Arguments, joined by blanks, that make a program write what it otherwise would not.
_WRITES_AFTER_ALL = {
    "awk": re.compile(r"\bprintf?\b[^};]*(?:>\s*[\"(\w$]|\|\s*\")|system *\(|(?:^| )-[if] "),
    "curl": re.compile(r"(?:^| )(?:-[sSLfk]*[OK]|--remote-name|--config)|(?:-T|--upload-file) .*file:"),
    "gh": re.compile(r"^\w+ (?:checkout|clone|download|sync)\b|^pr merge.* (?:-d|--delete-branch)"),
    "glab": re.compile(r"^\w+ (?:checkout|clone|download)\b"),
    "kubectl": re.compile(r"^cp "),
    "aws": re.compile(r"\bs3 (?:cp|sync|mv) +s3:|get-object"),
    "yq": re.compile(r"(?:^| )(?:-[a-z]*[is]|--in-?place|--split-exp)\b"),
    "rg": re.compile(r"(?:^| )--pre\b(?!-)"),
    "file": re.compile(r"(?:^| )(?:-C|--compile)\b"),
    "tree": re.compile(r"(?:^| )-[a-zA-Z]*R"),
    "pydoc": re.compile(r"^-w "),
    "history": re.compile(r"^-[aw] "),
    "helm": re.compile(r"--output-dir\b"),
    "docker": re.compile(r"^image (?:save|build)\b.* (?:-o|--output)\b"),
    "poetry": re.compile(r"^env (?:remove|use)\b"),
    "pnpm": re.compile(r"^audit\b.* --fix"),
    **dict.fromkeys(("http", "https", "xh"), re.compile(r"(?:^| )(?:-d|--download)\b(?!.* (?:-o|--output)\b)")),
    "tmux": re.compile(r"\b(?:send|new)"),
    "trap": re.compile(r"\b(?:rm|mv|cp|git)\b"),
}
_AWK_OUTPUT = re.compile(r'>\s*"([^"]+)"')
_UPDATES_SNAPSHOTS = re.compile(r"--(?:update-?snapshots?|snapshot-update|update|inline-snapshot.*)|-update", re.I)
_ONLY_LISTS = re.compile(r"tar (?:-?[zjJv]*t|--list)|unzip -[a-z]*[ltp]|(?:gzip|gunzip|xz|bzip2) -[a-z]*[clt]")
_WRITING_SQL = re.compile(
    r"\b(?:insert|update|delete|drop|alter|create|replace|vacuum)\b|\.(?:read|import|restore)", re.I
)
_ACTIVATES = re.compile(r"activate|\.env(?:\.\w+)?|env|nvm\.sh|\.\w+rc|\.\w*profile")
_TEST_SCRIPT = re.compile(r"(?:run[-_])?tests?(?:[-_]\w+)?\.\w+|.*[-_.](?:test|spec)\.\w+")


def effects_of(step: Invocation) -> list[Action]:
    name, words = step.program.name, step.program.arguments
    if name == "" or _ONLY_LISTS.match(" ".join([name, *words[:1]])):
        return []
    if name in _WRITES_AFTER_ALL and _WRITES_AFTER_ALL[name].search(" ".join(words)):
        # A file that is named is saved before the command runs, even if snapshots leave it out.
        printed_to = _AWK_OUTPUT.findall(" ".join(words)) if name == "awk" else []
        return [_ANYTHING, *(Unnamed(Reach.ANY_FILE, place(path, step.cwd)) for path in printed_to if _is_file(path))]
    if name in _INTERPRETERS:
        return _of_interpreter(step)
    if name in ("source", "."):
        return [] if words and _ACTIVATES.fullmatch(posixpath.basename(words[0])) else [_ANYTHING]
    if name in ("rename", "mmv"):
        return [Unnamed(Reach.ANY_FILE, may_move=True)]
    if name == "sqlite3":
        return _of_sqlite(step)
    outputs = _outputs(step)
    if not outputs:
        return _by_tables(step)
    return [Write(place(path, step.cwd), None, appends=True) for path in outputs if _is_file(path)]


def _is_file(word: str) -> bool:
    return word not in ("", "-") and not is_device(word)


def _outputs(step: Invocation) -> list[str]:
    name, words = step.program.name, step.program.arguments
    if name in ("uniq", "xxd", "json.tool"):
        valued = () if name == "uniq" else ("-f", "-s", "-w", "-l", "-c", "-g", "--indent")
        return split(words, valued).operands[1:2]
    if name == "tar" and words and re.fullmatch("-?[zjJv]*c[zjJv]*f", words[0]) and "--remove-files" not in words:
        return words[1:2]
    if name == "zip" and split(words).only("-r -q -j -9 -x"):
        return [word if "." in word else f"{word}.zip" for word in split(words).operands[:1]]
    if name == "dd":
        return [word.removeprefix("of=") for word in words if word.startswith("of=")]
    options = _OUTPUT_OPTIONS.get(name, ())
    if name == "find":
        return [path for option, path in pairwise(words) if option in options]
    return split(words, [*options, "-X", "-H"]).values(*options)


def _by_tables(step: Invocation) -> list[Action]:
    name, words = step.program.name, step.program.arguments
    valued = (*_VALUED, "-f") if name in ("make", "docker", "docker-compose") else _VALUED
    arguments = split(words, valued)
    operands = [word for word in arguments.operands if not word.startswith("+")]
    # The longest entry decides: `npm audit fix` before `npm audit`.
    for length in range(min(len(operands), 2), -1, -1):
        entry, rest = " ".join([name, *operands[:length]]), operands[length:]
        if entry in FORMATTERS:
            return formatted_by(step, FORMATTERS[entry], rest)
        if entry in tables.MANIFESTS:
            manifests = Unnamed(Reach.ANY_FILE, blurred(step.cwd), tables.MANIFESTS[entry], project_wide=True)
            return [] if arguments.has("-g", "--global") else [manifests]
        if entry in tables.READING and (step.program.standard or step.program.wrapped):
            return []
        if entry in tables.QUIET:
            return [_unless_fixing(step, ["-u"] if name in ("jest", "vitest", "playwright") else [])]
        if entry in tables.TASK_RUNNERS:
            return _of_task(step, rest)
    return [_UNLIKELY] if _TEST_SCRIPT.fullmatch(name) else [_ANYTHING]


def _unless_fixing(step: Invocation, updating: Collection[str]) -> Unnamed:
    words = step.program.arguments
    if any(word in updating or _UPDATES_SNAPSHOTS.fullmatch(word) for word in words):
        return _ANYTHING
    return Unnamed(Reach.EXISTING_FILES) if {"--fix", "--write", "--autofix"} & set(words) else _UNLIKELY


def _of_task(step: Invocation, operands: list[str]) -> list[Action]:
    name, words = step.program.name, step.program.arguments
    tasks = [word for word in operands if word not in ("run", "run-script") and "=" not in word and not word.isdigit()]
    if name not in ("make", "mvn", "mvnw", "gradle", "gradlew"):
        tasks = tasks[:1]
    if name in ("pnpm", "yarn", "bun") and tasks:
        # These also run the programs of installed packages.
        inner = step.program._replace(name=tasks[0], arguments=words[words.index(tasks[0]) + 1 :])
        if tasks[0] in tables.QUIET or any(entry.split()[0] == tasks[0] for entry in FORMATTERS):
            return _by_tables(step._replace(program=inner))
    if not tasks:
        return [Unnamed(Reach.ANY_FILE, None, tables.MANIFESTS["yarn install"])] if name == "yarn" else [_UNLIKELY]
    found: list[Action] = []
    for task in tasks:
        parts = {part.lower() for part in re.findall("e2e|[A-Z]?[a-z]+", task)}
        is_script = task.endswith((".ts", ".js", ".tsx", ".mjs"))
        if is_script or parts & tables.WRITING_TASKS or not parts & (tables.QUIET_TASKS | tables.FIXING_TASKS):
            found.append(_ANYTHING)
        elif parts & tables.FIXING_TASKS and ("check" not in parts or parts & {"fix", "write"}):
            found.append(Unnamed(Reach.EXISTING_FILES))
        else:
            found.append(_unless_fixing(step, ["-u"]))
    return found


def _of_interpreter(step: Invocation) -> list[Action]:
    name, giving = step.program.name, _INTERPRETERS[step.program.name]
    arguments = split(step.program.arguments, [*giving, "-W", "-X"], in_front=True)
    script = "\n".join(arguments.values(*giving))
    if arguments.has("-V", "-v") and not arguments.operands and not script:
        return []
    if name in SHELLS and arguments.has("-n"):
        return []
    if arguments.has("--check", "--test", "-l" if name == "php" else "-c") and not script and name not in SHELLS:
        return [_UNLIKELY]
    if not script and arguments.operands[:1] not in ([], ["-"]):
        file, *rest = arguments.operands
        if name in SHELLS and arguments.has("-c"):
            return [Unnamed(Reach.ANY_FILE, may_move=bool(MOVING_CODE.search(file)))]
        inner = step.program._replace(name=posixpath.basename(file), arguments=rest, standard=False, wrapped=False)
        is_known = inner.name in ("manage.py", "artisan") or _TEST_SCRIPT.fullmatch(inner.name)
        return _by_tables(step._replace(program=inner)) if is_known else [_ANYTHING]
    script = script or step.given or UNKNOWN
    reach = Reach.ANY_FILE if name in SHELLS or arguments.has("-i") else reach_of_script(name, script)
    if reach is None:
        return []
    return [Unnamed(reach, may_move=reach is Reach.ANY_FILE and bool(MOVING_CODE.search(script)))]


def _of_sqlite(step: Invocation) -> list[Action]:
    database, *statements = split(step.program.arguments, ("-separator", "-cmd")).operands or [":memory:"]
    sql = " ".join(statements) or step.given or UNKNOWN
    if re.search(r"\.(?:output|once|backup|save|shell|system)\b", sql):
        return [_ANYTHING]
    if database == ":memory:" or not (UNKNOWN in sql or _WRITING_SQL.search(sql)):
        return []
    return [Write(place(database, step.cwd), None, appends=True)]
