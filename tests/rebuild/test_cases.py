"""Each .txt file here is a text trace, with what it must give in its comments.

"#> SECTION" begins a list of lines that each begin with "#  ". The sections are `options`, for
the main command, and those of harness/rebuilt.py. With no `anomalies` there must be none.
"""
from pathlib import Path

import pytest

from harness import rebuilt

CASES = sorted(Path(__file__).parent.glob("*.txt"))


def read_sections(text):
    sections = {"options": [], "anomalies": []}
    for section in text.split("\n#> ")[1:]:
        name, *lines = section.splitlines()
        sections[name] = [line.removeprefix("#  ") for line in lines if line]
    return sections


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(workspace, case):
    expected = read_sections(case.read_text())
    options = " ".join(expected.pop("options")).split()
    assert len(expected) > 1, "the case expects nothing"
    workspace.write("case.txt", case.read_bytes())
    database = workspace.analyze(*options, trace="case.txt")
    assert {name: rebuilt.SECTIONS[name](database) for name in expected} == expected
    rebuilt.check_dump(workspace, "case.txt", database, *options)
