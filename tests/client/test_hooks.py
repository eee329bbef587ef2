"""With the hooks installed, every prompt's state of the folder comes back exactly."""

import json

import pytest

from tests.client import scenarios
from tests.client.recorder import user_records
from tests.trees import differing, tree_of

pytestmark = pytest.mark.client
PLAYED = [scenarios.shell, scenarios.subagent, scenarios.no_backups_bytes, scenarios.links, scenarios.awkward_shell]


@pytest.mark.parametrize("scenario", PLAYED)
def test_every_prompt_comes_back(scenario, story, lab, cli, home):
    cli.json("hooks", "install", "--yes")
    scenario(story)
    sent, status = json.dumps(lab.api.requests), cli.json("hooks", "status")
    assert "hook success" not in sent and "hook additional context" not in sent
    assert (status["snapshots"] > 2 * len(story.prompts), status["failures"]) == (True, [])
    final, uuids = tree_of(home), {text: uuid for _, uuid, text in user_records(lab)}
    for prompt in story.prompts:
        cli.json("restore", prompt["session"], uuids[prompt["text"]], "--yes", "--force")
        now = tree_of(home)
        assert {path for path in differing(now, prompt["before"]) if path.startswith("shop/")} == set()
        assert {path for path in differing(now, final) if path.startswith("vault/")} == set()
        cli.json("undo", "--yes")
        assert tree_of(home) == final


def test_what_the_shell_removed_needs_no_force_and_uninstalling_leaves_no_trace(story, lab, cli, home):
    settings = (lab.config / "settings.json").read_text()
    cli.json("hooks", "install", "--yes")
    scenarios.shell(story)
    assert cli.skips("restore", story.prompts[0]["session"], 1, "--yes") == {}
    assert tree_of(home) == story.prompts[0]["before"]
    cli.json("hooks", "uninstall", "--yes")
    assert json.loads((lab.config / "settings.json").read_text()) == json.loads(settings)
