"""The program that these tests trace."""
from pathlib import Path

import pytest


@pytest.fixture
def rank(workspace):
    """Runs it as that rank, and gives the name of its trace."""
    program = workspace.compile(Path(__file__).with_name("rank.c"))

    def run(number, steps=20):
        workspace.run(program, env={"PMI_RANK": str(number), "STEPS": str(steps)})
        return f"trace.{number}.bin"
    return run
