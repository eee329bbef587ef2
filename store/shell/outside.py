"""Calls whose effects left the machine or the working tree, where no restore can follow."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise

from ckpt_tui.store.agents.session import Act, Call
from ckpt_tui.store.shell.invocations import Invocation, steps_of
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.model import may_write
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.words import spelled
from ckpt_tui.store.shell.wrappers import git_subcommand

# Matched against the start of a program and its operands, options removed. The match is the label.
_KNOWN = re.compile(
    r"""(?: (?:gh|glab)\ (?!config|alias|auth|completion|extension|search|help)[\w-]+\ (?:deploy-key\ |autolink\ )?
        (?:create|new|merge|close|reopen|ready|review|approve|edit|update|update-branch|comment|note|delete\S*|run|rerun
        |cancel|enable|disable|set|remove|upload|add|fork|rename|archive|unarchive|transfer|lock|unlock|pin|unpin|develop
        |revert|copy|link|unlink|stop|(?:item|field)-(?:add|create|edit|delete|archive))
    | (?:npm|pnpm|yarn|bun|cargo|poetry|uv|flit|hatch|pdm|deno|vsce|lerna|changeset)\ (?:un)?publish | twine\ upload
    | npm\ (?:deprecate|dist-tag\ (?:add|rm)) | (?:cargo|gem)\ yank | mix\ hex\.publish
    | (?:gem|docker|podman|helm|docker\ compose|dotnet\ nuget)\ push
    | docker\ (?:volume\ (?:rm|prune)|system\ prune)
    | (?:terraform|tofu|terragrunt)\ (?:apply|destroy|import|state\ (?:rm|mv|push)) | (?:pulumi|cdk)\ (?:up|destroy)
    | helm\ (?:install|upgrade|uninstall|rollback) | ansible-playbook | railway\ up
    | kubectl\ (?:apply|create|delete|patch|replace|scale|set|label|annotate|drain|cordon|rollout\ (?:restart|undo))
    | (?:fly|flyctl|vercel|netlify|wrangler(?:\ pages)?|firebase|serverless|sls|cdk|sam|kamal|mvn)\ deploy
    | supabase\ functions\ deploy
    | (?:fly|flyctl|wrangler|supabase)\ secrets?\ (?:set|unset|put|delete) | heroku\ (?:config:(?:un)?set|restart)
    | (?:gcloud|az)(?:\ [a-z-]+){1,3}?\ (?:create|delete|update|deploy)
    | aws\ s3\ (?:cp|mv|rm|sync|mb|rb) | aws\ \S+\ (?:create|delete|put|update|terminate|deploy|modify|stop|reboot)\S*
    | (?:alembic|flask\ db)\ (?:upgrade|downgrade|stamp)
    | prisma\ (?:migrate(?!\ (?:status|diff))|db\ (?:push|seed|execute))
    | (?:(?:python\ )?\S*manage\.py|django-admin)\ (?:migrate|flush|loaddata|createsuperuser)
    | (?:rails|rake)\ db:(?!\S*(?:status|version|dump))\S+
    | (?:knex|sequelize(?:-cli)?|flyway|drizzle-kit|(?:php\ )?artisan)
        \ (?:db:)?(?:migrate|seed|wipe)(?!\S*:(?:status|make|list))\S*
    | mix\ ecto\.(?:migrate|rollback|create|drop|reset|setup|load)
    | typeorm\ (?:migration:(?:run|revert)|schema:(?:sync|drop))
    | (?:diesel\ migration|sqlx\ migrate)\ (?:run|revert|redo) | (?:diesel|sqlx)\ database\ (?:reset|drop|setup|create)
    | dotnet\ ef\ database\ (?:update|drop) | liquibase\ (?:update|rollback) | atlas\ (?:migrate|schema)\ apply
    | (?:php\ )?\S*console\ doctrine:migrations:migrate | supabase\ (?:db\ reset|migration\ up)
    | (?:drizzle-kit|supabase\ db)\ push | dropdb | createdb | pg_restore
    | (?:apt|apt-get|dnf|yum|zypper|apk|brew|port|snap|choco|winget|pipx|uv\ tool|cargo|go|gem)
        \ (?:install|reinstall|uninstall|upgrade|purge) | (?:apt|apt-get|dnf|yum|brew|snap)\ remove | apk\ (?:add|del)
    | (?:yarn|composer)\ global\ (?:add|remove|upgrade|require)
    | (?:systemctl|brew\ services|service\ \S+|pm2|supervisorctl)\ (?:start|stop|restart|reload|enable|disable)
    | redis-cli\ (?i:flushall|flushdb|del|set)
    | (?:npm|pnpm|yarn|bun|make|just)\ (?:run\ )?(?:db:)?(?:deploy|release|publish|migrate)(?::(?!status|check)\S+)?
    | (?:(?:bash|sh|python)\ \S*?)?(?:deploy|release|publish|migrate)\.(?:sh|py)
    )(?=\ |$)""",
    re.VERBOSE,
)
_MIGRATORS = frozenset({"goose", "dbmate", "migrate", "sql-migrate"})
_INSTALLING = frozenset({"install", "i", "add", "uninstall", "remove", "rm", "update", "up", "upgrade", "link"})
_WRITING_METHODS = frozenset({"POST", "PUT", "PATCH", "DELETE"})
_SENDS_A_BODY = re.compile(r"-[dFT]|--(data|form|json|upload-file|post-data|post-file)")
_WRITING_SQL = re.compile(r"(?:^|;)\s*(insert|update|delete|drop|alter|truncate|create)\s", re.IGNORECASE)
_WRITING_TOOL = re.compile(
    r"(?:^|_)(add|apply|archive|close|create|delete|deploy|drop|edit|execute|insert|merge|move|post|publish|push|put"
    r"|remove|reply|send|set|submit|update|upload|write)(?:_|$)"
)
_SSH_VALUED = [f"-{letter}" for letter in "BbcDEeFIiJLlmOopQRSWw"]
_GH_FIELDS = ("-f", "-F", "--field", "--raw-field", "--input")
# They write no file of a project, and do change the machine that they run on.
_CHANGES_A_HOST = re.compile(
    r"kill|killall|pkill|mkdir|rmdir|pip (?:un)?install|git (?:add|commit|init)"
    r"|docker(?:[ -]compose)? (?:up|down|start|stop|restart|kill|rm|rmi|pull|build)"
)

# By the user's patterns, then by command; see `remembered`.
REMEMBERED: dict[tuple[str, ...], dict[str, tuple[str, ...]]] = {}


def outside_effects(call: Call, patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Short labels, such as "git push". `patterns` are the user's own, matched against a program and its arguments."""
    if call.act is Act.SHELL:
        labels = REMEMBERED.get(patterns, {}).get(call.subject)
        return effects_of_command(call.subject, patterns) if labels is None else labels
    if call.act is Act.REMOTE:
        tool = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", call.subject.rpartition("__")[2]).lower()
        writes = _WRITING_TOOL.search(tool) and not tool.startswith(("get_", "list_", "search_", "read_"))
        if writes or any(fnmatchcase(call.subject, pattern) for pattern in patterns):
            return (call.subject.removeprefix("mcp__").replace("__", " "),)
    return ()


@lru_cache(maxsize=50_000)
def effects_of_command(command: str, patterns: tuple[str, ...]) -> tuple[str, ...]:
    labels = (_label(step, patterns) for step in steps_of(command))
    return tuple(dict.fromkeys(filter(None, labels)))


def _label(step: Invocation, patterns: tuple[str, ...]) -> str | None:
    program, arguments = step.program.name, [spelled(word) for word in step.program.arguments]
    whole = " ".join([program, *arguments])
    for pattern in patterns:
        if fnmatchcase(whole, pattern) or fnmatchcase(whole, f"{pattern} *"):
            return pattern.strip("* ") or program
    if program == "ssh":
        return "ssh" if _changes_the_host(step) else None
    if any(word in ("--help", "--dry-run", "--dryrun") or word.startswith("--dry-run=") for word in arguments):
        return None
    if program == "git":
        subcommand, rest, _ = git_subcommand(arguments)
        return "git push" if subcommand == "push" and "-n" not in rest else None
    if program in ("gh", "glab") and arguments[:1] == ["api"]:
        return "HTTP write" if _api_writes(arguments) else None
    if program in ("curl", "wget", "http", "https", "xh"):
        return "HTTP write" if _request_writes(program, arguments) else None
    if program in ("psql", "mysql", "sqlite3", "mongosh"):
        return f"{program} write" if any(map(_WRITING_SQL.search, [*arguments, step.given or ""])) else None
    if program in ("rsync", "scp"):
        label = "scp" if program == "scp" else "rsync to a host"
        return label if arguments and ":" in arguments[-1] else None
    return _by_verb(program, arguments)


def _by_verb(program: str, arguments: list[str]) -> str | None:
    given = split(arguments)
    if program == "vercel" and given.has("--prod"):
        return "vercel deploy"
    if _installs_globally(program, arguments):
        return f"{program} global install"
    if program in _MIGRATORS and {"up", "down", "redo", "reset", "rollback", "migrate"} & set(given.operands):
        return f"{program} migration"
    if given.has("--plan", "--check", "--sql", "--pretend", "--create-only", "--syntax-check"):
        return None
    # An option's value may stand before the subcommand, as in `kubectl -n shop apply`.
    pairs = pairwise(["", *arguments])
    after_values = [word for before, word in pairs if not word.startswith("-") and not before.startswith("-")]
    found = _KNOWN.match(" ".join([program, *given.operands])) or _KNOWN.match(" ".join([program, *after_values]))
    return found[0] if found else None


def _installs_globally(program: str, arguments: list[str]) -> bool:
    given = split(arguments, ["--location"])
    if _INSTALLING.isdisjoint(given.operands[:2]):
        return False
    if program in ("pip", "uv"):
        return given.has("--user", "--system", "--break-system-packages")
    is_global = given.has("-g", "--global") or given.values("--location") == ["global"]
    return is_global and program in ("npm", "pnpm", "bun", "deno", "dotnet")


def _api_writes(arguments: list[str]) -> bool:
    given = split(arguments, [*_GH_FIELDS, "-X", "--method", "-H", "--header", "-q", "--jq", "-t", "--template"])
    if "graphql" in given.operands:
        queries = [field for field in given.values(*_GH_FIELDS) if field.startswith("query=")]
        return not queries or any(re.match(r"query=\s*[@*]|.*\bmutation\b", query, re.DOTALL) for query in queries)
    methods = given.values("-X", "--method")
    # Fields turn the request into a POST, unless a method is given.
    return methods[-1].upper() in _WRITING_METHODS if methods else given.has(*_GH_FIELDS)


def _request_writes(program: str, arguments: list[str]) -> bool:
    given = split(arguments, ("-X", "--request", "--method", "-H", "-o", "-d", "-u"))
    if program not in ("curl", "wget"):
        has_data = any(re.match(r"\w+:?=(?!=)", word) for word in given.operands[1:])
        method = given.operands[0].upper() if given.operands else ""
        return method in _WRITING_METHODS or (has_data and method != "GET")
    methods = given.values("-X", "--request", "--method")
    if methods:
        return methods[-1].upper() in _WRITING_METHODS
    options = [option for option in given.options if program == "curl" or option.startswith("--")]
    return not given.has("-G", "--get") and any(map(_SENDS_A_BODY.match, options))


def _changes_the_host(step: Invocation) -> bool:
    """By the remote command, which may also come on its input."""
    before_host = split(step.program.arguments, _SSH_VALUED, in_front=True)
    after_host = split(before_host.operands[1:], _SSH_VALUED, in_front=True)
    command = " ".join(after_host.operands)
    if command in ("", "bash", "sh", "bash -s", "sh -s"):
        only_connects = not before_host.operands or before_host.has("-N", "-T", "-G", "-O")
        if step.given is None:
            return not only_connects
        command = step.given
    command = "$unknown".join(spelled(part) for part in command.split(UNKNOWN))
    lines = (" ".join([inner.program.name, *inner.program.arguments]) for inner in steps_of(command))
    return may_write(command) or bool(effects_of_command(command, ())) or any(map(_CHANGES_A_HOST.match, lines))
