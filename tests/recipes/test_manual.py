"""Keeps the manual true: its links, its commands and options, and the README's main job."""
import re
import shutil

import pytest
from harness.manual import code_blocks
from harness.workspace import TESTS

ROOT = TESTS.parent
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
OPTION = r"(?<![\w-])--[a-z][a-z-]*"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def options(workspace):
    """Those of each command, by its --help."""
    commands = re.findall(r"^  ([a-z-]+) ", workspace.tranalyze("--help").stdout, re.MULTILINE)
    helps = {name: workspace.tranalyze("help", name).stdout for name in ["FILE", *commands]}
    return {command: set(re.findall(rf"^  (?:-., )?({OPTION})", text, re.MULTILINE))
            for command, text in helps.items()}


def test_each_link_leads_somewhere():
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\(([^:)#]*)#?([^:)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, name)


def test_the_readme_links_each_page():
    for page in ROOT.glob("docs/*.md"):
        assert f"(docs/{page.name})" in PAGES[ROOT / "README.md"]


def test_the_manual_and_the_help_have_the_same_options(options):
    manual = "\n".join(PAGES.values())
    shown = re.findall(r"\btranalyze ([a-z]+)((?: (?!-- )[^\s`|&;#)]+)+)", manual)
    assert len(shown) > 50
    for command, words in shown:
        if command in options:
            assert set(re.findall(OPTION, words)) <= options[command], (command, words)
    given_by_letter = {"--output", "--rows", "--number"}
    untold = set().union(*options.values()) - set(re.findall(OPTION, manual)) - given_by_letter
    assert not untold


def test_the_readme_s_main_job(workspace):
    shutil.copy(TESTS / "recipes/compared.c", workspace / "app.c")
    install, *job = code_blocks("README.md", "Your own program")[0].splitlines()
    assert "install" in install
    if "\\" in workspace.run("pkg-config", "--libs", "tranalyze").stdout:
        pytest.skip("pkg-config escapes this prefix, and $(...) does not undo that")
    assert "\nnap|2|" in workspace.run("sh", "-ec", "\n".join(job)).stdout
