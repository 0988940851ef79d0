"""The database holds exactly the paths and calls that a random program counted for itself."""
import collections
import re

import pytest

import generator
from harness.workspace import COMPILERS

SEEDS_PER_FILE = 20
LONG_SEEDS = 1000


def pytest_generate_tests(metafunc):
    count = LONG_SEEDS if metafunc.config.getoption("long") else SEEDS_PER_FILE
    batches = [range(first, first + SEEDS_PER_FILE) for first in range(0, count, SEEDS_PER_FILE)]
    metafunc.parametrize("seeds", batches, ids=lambda seeds: f"{seeds[0]}to{seeds[-1]}")


def summed(pairs):
    """A timer's handler cannot know what it interrupted, so its paths are cut to start with it."""
    calls = collections.Counter()
    for path, count in pairs:
        calls[re.sub(r".*;on_timer\b", "on_timer", path)] += int(count)
    return calls


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_paths_equal_the_programs_own_count(workspace, compiler, level, seeds):
    workspace.write("random.cc", generator.source(seeds))
    # Debug information would take a third of the time, and names need none.
    workspace.compile("random.cc", compiler, flags=[level, "-g0"])
    counted = summed(map(str.split, workspace.run("./program").stdout.splitlines()))
    assert all(f"seed{seed}_a" in counted for seed in seeds)

    database = workspace.analyze()
    stored = summed(database.paths().items())
    wrong = sorted((path for path in counted | stored if counted[path] != stored[path]), key=len)
    assert [f"{path}: {stored[path]} calls, not {counted[path]}" for path in wrong[:5]] == []
    assert not database.anomalies().keys() & {"underflow", "lost", "damaged"}
