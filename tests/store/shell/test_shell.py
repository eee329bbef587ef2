"""Whether a command's effects left the working tree."""

from tests.support import configure


def flags(stage, cli, command):
    stage.prompt("Go")
    stage.shell(command)
    return cli.json("checkpoints", stage.id)[-1]["outside_effects"]


LEAVING = {
    "git -C api push origin main": "git push",
    "pytest && (cd web; sudo -u ci npm publish)": "npm publish",
    "bash -lc 'terraform apply -auto-approve'": "terraform apply",
    "kubectl -n shop apply -f k8s/": "kubectl apply",
    "ENV=prod uv run alembic upgrade head": "alembic upgrade",
    "python3 manage.py migrate": "python manage.py migrate",
    "echo $(curl -X DELETE localhost/item/1)": "HTTP write",
    "curl --json '{}' localhost": "HTTP write",
    'psql -c "DROP TABLE users"': "psql write",
    "./deploy.sh prod": "deploy.sh",
    "gh api repos/o/r/issues -f title=x": "HTTP write",
    "gh pr ready 7": "gh pr ready",
    "mix ecto.migrate": "mix ecto.migrate",
    "npm install -g left-pad": "npm global install",
    "ssh box 'sudo systemctl restart shop'": "ssh",
}
STAYING = [
    'echo "git push"',
    "grep deploy README.md",
    "cat deploy.sh",
    "git commit -m 'npm publish; git push'",
    "git push --dry-run",
    "cat <<EOF\ngit push\nEOF",
    "ls # then git push",
    "curl -s localhost",
    'psql -c "select 1"',
    "if then ((( '",
    "gh api repos/o/r/issues",
    "gh api -X GET search/issues -f q=x",
    "gh pr view 7",
    "npm ls -g",
    "ssh box 'tail -n 50 /var/log/shop.log'",
]


def test_commands_that_leave_are_flagged(stage, cli):
    assert {command: flags(stage, cli, command) for command in LEAVING} == {c: [f] for c, f in LEAVING.items()}


def test_commands_that_only_mention_such_words_are_not(stage, cli):
    assert [command for command in STAYING if flags(stage, cli, command)] == []


def test_users_add_their_own_patterns(stage, places, cli):
    assert flags(stage, cli, "shipit --prod") == []
    configure(places, '[commands]\noutside = ["shipit"]')
    assert (flags(stage, cli, "shipit --prod"), flags(stage, cli, "echo shipit")) == (["shipit"], [])


def test_mcp_tools_that_write_are_flagged_with_the_advice_to_roll_forward(stage, cli):
    stage.prompt("File a bug")
    for tool in ("mcp__tracker__list_issues", "mcp__tracker__createIssue"):
        stage.result(stage.call(tool, {}), "ok")
    assert cli.json("checkpoints", stage.id)[0]["outside_effects"] == ["tracker createIssue"]
    assert "roll forward in git instead. The list is a best effort" in cli.run("restore", stage.id, 1, "--dry-run").out
