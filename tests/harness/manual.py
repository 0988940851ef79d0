"""Reads the manual, so that tests run the text that users copy."""
import re
import textwrap

from harness.workspace import TESTS


def section(page, heading):
    """The text from that heading to the next."""
    text = (TESTS.parent / page).read_text()
    match = re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", text, re.MULTILINE | re.DOTALL)
    assert match, f"{page} has no heading '{heading}'"
    return match[1]


def code_blocks(page, heading):
    """The section's indented blocks."""
    found = re.findall(r"(?<=\n\n)(?:    .*\n)+", "\n" + section(page, heading))
    return [textwrap.dedent(block) for block in found]


def code_pairs(page, heading):
    """The first two cells of the section's table rows, where both are code."""
    return re.findall(r"^\| `([^`]+)` \| `([^`]+)` \|", section(page, heading), re.MULTILINE)
