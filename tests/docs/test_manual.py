"""The manual names only options that exist, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from utrswitch.commands.main import COMMANDS, load_command
from utrswitch.switching.test.tables import SWITCH_COLUMNS

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z\d_-]*(?![\w-])")  # options in camel case are other programs'
OTHER_PROGRAMS = re.compile(
    r"(docker|podman|conda|bowtie2|pip|uv|git|pytest|hyperfine|featureCounts|samtools|bedtools) "
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def options_of(name):
    own = {flag for param in load_command(name).params for flag in param.opts}
    return own | {"--help", "--quiet", "--debug", "--version"}


def code_in(page):
    """Each line of a fenced block, and each span of code."""
    parts = page.read_text().replace("\\\n", " ").split("```")
    spans = [span for prose in parts[::2] for span in prose.replace("\n", " ").split("`")[1::2]]
    return spans + [line.split(" #")[0].strip() for block in parts[1::2] for line in block.splitlines()]


@each_page
def test_options_exist(page):
    scripts = [ROOT / "conf" / "params.config", ROOT / "nextflow.config"]
    known = {f"--{name}" for path in scripts for name in re.findall(r"(\w+) *=", path.read_text())}
    known |= {flag for path in (ROOT / "benchmarks").glob("*.py") for flag in OPTION.findall(path.read_text())}
    known = known.union(*map(options_of, COMMANDS))
    for code in code_in(page):
        if not OTHER_PROGRAMS.match(code):
            command = re.match(r"utrswitch +([a-z]+)", code)
            assert set(OPTION.findall(code)) <= (options_of(command[1]) if command else known), code


@each_page
def test_links_resolve(page):
    prose = "".join(page.read_text().split("```")[::2])
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_column_of_the_main_table_is_explained():
    explained = {word for code in code_in(ROOT / "docs" / "outputs.md") for word in code.split()}
    assert set(SWITCH_COLUMNS) <= explained
