"""What sessions are called, and what tells a fork from its parent."""

import json

import pytest

from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.agents.titles import title_of_prompt
from ckpt_tui.store.base.wording import timestamp
from tests.support import edited, new_stage


def listed(cli, field="title"):
    return {row["id"]: row[field] for row in cli.json("sessions")}


def summary(text, leaf):
    return {"type": "summary", "summary": text, "leafUuid": leaf}


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Implement the following plan:\n\n# Split the cart\n\nFirst, the tax.", "Split the cart"),
        ("Implement the following plan:\n\n## Plan: Split the cart\r\n", "Split the cart"),
        ("Implement the following plan:\n\nSplit the cart.", "Split the cart."),
        ("Implement the following plan:", "Implement the following plan:"),
        ("# Split the cart\n1. The tax", "Split the cart"),
        ("#12 is broken", "#12 is broken"),
        ("Why does this fail?\n# a comment", "Why does this fail? # a comment"),
    ],
)
def test_a_plan_goes_by_its_heading(prompt, title):
    assert title_of_prompt(prompt) == title


def test_the_index_and_the_session_agree_on_a_plan(stage, cli):
    stage.prompt("Implement the following plan:\n\n# Split the cart\n\nFirst, the tax.")
    assert listed(cli)[stage.id] == load_session(str(stage.transcript)).title == "Split the cart"


def test_a_summary_titles_the_session_that_holds_its_leaf(stage, places, shop, cli):
    leaf = edited(stage).leaf
    stage.prompt("More")
    other = new_stage(places, shop, seed=1)
    other.prompt("Fix the login")
    listed(cli)
    other.append(summary("Tax rates", leaf))
    other.append(summary("Of a session that is gone", "no-such-message"))
    assert load_session(str(other.transcript)).title == "Fix the login"
    assert cli.run("export", stage.id).out.startswith("Tax rates")
    assert listed(cli) == {stage.id: "Tax rates", other.id: "Fix the login"}
    stage.prompt("It grows")
    assert [row["id"] for row in cli.json("sessions", "--search", "tax rates")] == [stage.id]
    other.transcript.unlink()
    assert listed(cli) == {stage.id: "Make it new"}


def test_a_summary_of_its_own_session_yields_to_a_name(stage, cli):
    edited(stage).append(summary("Tax rates", stage.leaf))
    assert listed(cli)[stage.id] == load_session(str(stage.transcript)).title == "Tax rates"
    stage.name("mine")
    stage.append(summary("Later", stage.leaf))
    assert listed(cli)[stage.id] == load_session(str(stage.transcript)).title == "mine"


def test_a_headless_fork_of_one_prompt_is_the_child_although_its_parent_went_on(stage, cli):
    records = [json.loads(row) for row in edited(stage).transcript.read_text().splitlines()]
    snapshot = next(record for record in records if record["type"] == "file-history-snapshot")
    queueing = {"type": "queue-operation", "operation": "enqueue", "timestamp": timestamp(stage.clock + 1)}
    copied = [snapshot, queueing, *(record | {"sessionId": "fork"} for record in records if "uuid" in record)]
    stage.transcript.with_stem("fork").write_text("".join(json.dumps(record) + "\n" for record in copied))
    stage.prompt("Second")
    assert listed(cli, "parent_id") == {stage.id: None, "fork": stage.id}


def test_a_fork_says_where_it_left_and_what_it_was_asked(stage, cli):
    edited(stage).prompt("Second")
    fork = stage.fork("idea")
    fork.prompt("Try a queue")
    fork.prompt("And more")
    stage.prompt("Third")
    rewound = cli.json("restore", stage.id, 2, "--conversation", "--yes")["session_id"]
    assert listed(cli, "forked_after_prompt") == {stage.id: None, fork.id: 2, rewound: 1}
    assert listed(cli, "first_own_prompt") == {stage.id: None, fork.id: "Try a queue", rewound: None}
    assert "idea  (forked after prompt 2: Try a queue)" in cli.run("sessions").out
