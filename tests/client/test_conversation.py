"""The real client resumes the sessions that we write, and sends exactly the right history."""

import json

import pytest

from tests.client import scenarios
from tests.client.lab import Headless
from tests.client.scripted_api import texts_of
from tests.trees import tree_of

pytestmark = pytest.mark.client
SUMMARY = "Scripted summary"


class Sent:
    """What the client sends to the model when it resumes a session."""

    def __init__(self, lab, session):
        client = Headless(lab, "--resume", session)
        client.say("Carry on")
        client.close()
        requests = [r["messages"] for r in lab.api.requests if any("Carry on" in texts_of(m) for m in r["messages"])]
        self._messages, self.text = requests[-1], json.dumps(requests[-1])
        blocks = [block for m in self._messages if isinstance(m["content"], list) for block in m["content"]]
        self.calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        results = [block for block in blocks if block["type"] == "tool_result"]
        assert sorted(self.calls) == sorted(block["tool_use_id"] for block in results)
        assert not any(block.get("is_error") for block in results), "the client made up a result that we lost"

    def among(self, prompts):
        said = [text.strip() for m in self._messages if m["role"] == "user" for text in texts_of(m)]
        return [text for text in said if text in prompts]


def prompts_of(story):
    return story.prompts[0]["session"], [prompt["text"] for prompt in story.prompts]


def rewound(cli, session, checkpoint, what="--conversation"):
    return cli.json("restore", session, checkpoint, what, "--yes")["session_id"]


def test_a_rewound_session_ends_just_before_its_prompt(story, lab, cli, home):
    scenarios.basic(story)
    session, prompts = prompts_of(story)
    (original,) = lab.config.glob("projects/*/*.jsonl")
    before = original.read_bytes(), tree_of(home)
    for kept in range(4):
        assert Sent(lab, rewound(cli, session, kept + 1)).among(prompts) == prompts[:kept]
    assert [row["parent_id"] for row in cli.json("sessions")].count(session) == 4
    assert (original.read_bytes(), tree_of(home)) == before


def test_the_clients_own_rewind_works_in_a_fork(story, lab, cli, home):
    scenarios.basic(story)
    session, _ = prompts_of(story)
    fork = rewound(cli, session, 3, "--both")
    assert tree_of(home) == story.prompts[2]["before"]
    client = Headless(lab, "--resume", fork)
    client.rewind_files(cli.json("checkpoints", fork)[0]["id"])
    client.close()
    assert tree_of(home) == story.prompts[0]["before"]


@pytest.mark.parametrize(("side", "kept"), [("--from", slice(2)), ("--up-to", slice(2, None))])
def test_a_summary_takes_the_place_of_one_side(story, lab, cli, home, side, kept):
    scenarios.basic(story)
    (session, prompts), files = prompts_of(story), tree_of(home)
    lab.api.requests.clear()
    made = cli.json("summarize", session, 3, side, "--instructions", "Dwell on the tax", "--yes")
    (request,) = [r for r in lab.api.requests if "Dwell on the tax" in json.dumps(r)]
    assert not request.get("tools")
    assert len(cli.json("sessions", "--all")) == 2, "asking for the summary left a session behind"
    sent = Sent(lab, made["session_id"])
    assert (sent.among(prompts), SUMMARY in sent.text, tree_of(home)) == (prompts[kept], True, files)


def test_forks_on_each_side_of_a_compaction(story, lab, cli):
    story.commit(scenarios.SHOP)
    client = Headless(lab)
    story.say(client, "Raise the tax", *story.edit("src/cart.py", "TAX = 5", "TAX = 7"))
    story.say(client, "Add coupons", story.write("src/coupon.py", "CODES = []\n"))
    client.say("/compact")
    story.say(client, "Fix payment", *story.edit("src/pay.py", "1", "2"))
    story.say(client, "Explain")
    client.close()
    session, prompts = prompts_of(story)
    numbers = {row["prompt"]: row["number"] for row in cli.json("checkpoints", session)}
    early, late = (Sent(lab, rewound(cli, session, numbers[prompt])) for prompt in ("Add coupons", "Explain"))
    assert (early.among(prompts), SUMMARY in early.text) == (["Raise the tax"], False)
    assert (late.among(prompts), SUMMARY in late.text) == (["Fix payment"], True)


def test_parallel_calls_keep_their_results(story, lab, cli):
    story.commit(scenarios.SHOP)
    client = Headless(lab)
    steps = zip(story.edit("src/cart.py", "50", "40"), story.edit("src/pay.py", "1", "2"), strict=True)
    session = story.say(client, "Both at once", *map(list, steps))
    story.say(client, "Explain")
    client.close()
    assert [row["abandoned"] for row in cli.json("checkpoints", session)] == [False, False]
    assert len(Sent(lab, rewound(cli, session, 2)).calls) == 4


def test_a_message_queued_mid_turn_is_kept_but_is_no_branch_and_no_checkpoint(story, lab, cli):
    client = Headless(lab)
    client.say("Wait a bit", [story.bash("sleep 2")], until="assistant")
    client.say("Also be careful")
    client.say("Explain")
    client.close()
    checkpoints = [(row["prompt"], row["abandoned"]) for row in cli.json("checkpoints", client.session_id)]
    assert checkpoints == [("Wait a bit", False), ("Explain", False)]
    sent = Sent(lab, rewound(cli, client.session_id, 2))
    assert (len(sent.calls), "Also be careful" in sent.text) == (1, True)


def test_forks_on_and_beside_an_abandoned_branch(recording, lab, cli):
    prompts = [prompt["text"] for prompt in recording("branches-2.1.358")["prompts"]]
    numbers = {row["prompt"]: row["number"] for row in cli.json("checkpoints", "checkout work")}
    on_it = rewound(cli, "checkout work", numbers["Break payment"])
    beside_it = cli.json("branch", "checkout work", "--yes")["session_id"]
    assert Sent(lab, on_it).among(prompts) == ["Raise the tax", "Add coupons"]
    assert Sent(lab, beside_it).among(prompts) == ["Raise the tax", "Add vouchers instead"]


def test_a_branch_after_partial_summaries_sends_what_its_parent_does(recording, lab, cli):
    truth = recording("compacted-2.1.358")
    session, prompts = truth["prompts"][0]["session"], [prompt["text"] for prompt in truth["prompts"]]
    fork = cli.json("branch", session, "--yes")["session_id"]
    assert Sent(lab, fork).among(prompts) == Sent(lab, session).among(prompts) != []


def test_the_client_finds_a_session_by_the_name_that_we_gave_it(story, lab, cli):
    scenarios.basic(story)
    session, prompts = prompts_of(story)
    cli.json("rename", session, "tax and coupons", "--yes")
    assert Sent(lab, "tax and coupons").among(prompts) == prompts


def test_a_pinned_session_resumes_after_the_clients_copy_is_gone(story, lab, cli):
    scenarios.basic(story)
    session, prompts = prompts_of(story)
    cli.json("pin", session, "--yes")
    lab.sh("rm -r ~/.claude/projects ~/.claude/file-history")
    cli.json("resume", session, "--print", "--yes")
    assert Sent(lab, session).among(prompts) == prompts
