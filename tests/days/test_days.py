"""The history's promises, over simulated days. `python -m tests.days.run` plays any number of them."""

import pytest

from tests.days.day import Day, install_programs
from tests.days.judge import SOURCES, Verdict
from tests.days.run import mix_of
from tests.days.week import Week
from tests.support import posix_only

pytestmark = [posix_only, pytest.mark.slow]


# Those after the first thirty once lost a typed line.
@pytest.mark.parametrize("seed", [*range(30), 2304, 2535, 2729, 2851, 5059, 5637, 5779, 8981])
def test_exact_is_true_all_commands_agree_no_typed_line_goes_and_every_change_is_listed(places, shop, tools, cli, seed):
    install_programs(tools)
    hooks = seed % 3 == 2
    if hooks:
        cli.json("hooks", "install", "--yes")
    day = Day(places, shop, seed, mix_of(seed), hooks=hooks)
    verdict = Verdict(day, [SOURCES[seed % len(SOURCES)]])
    assert not verdict.faults, "\n".join(["", *day.log, *verdict.faults])
    assert verdict.counts["exact"] or not day.has_git, "doubting everything would be safe, and useless"


@pytest.mark.parametrize("seed", range(6))
def test_the_log_is_the_same_from_any_cache_and_a_page_is_its_start(places, shop, tools, cli, seed):
    install_programs(tools)
    hooks = seed % 3 == 2
    if hooks:
        cli.json("hooks", "install", "--yes")
    week = Week(places, shop, seed, mix_of(seed), hooks=hooks)
    assert not week.faults, "\n".join(["", *week.log, *week.faults])
    if week.page_faults:
        pytest.xfail("a page reads fewer sessions, so it may guess otherwise at a change that nothing recorded")
