"""The manual's commands and links are real."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.command import pharos
from tests.tools import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_first_steps_run_as_written(tmp_path, monkeypatch):
    block = re.search(r"```sh\n(.*?)```", (ROOT / "docs/getting-started.md").read_text(), re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PHAROS_HOME")
    for command, *words in map(shlex.split, block.splitlines()):
        if command == "export":
            monkeypatch.setenv(*words[0].split("="))
        else:
            pharos(*words)
    assert [signal["state"] for signal in pharos("signals", "list", "--paged", "--json").json] == ["validated"]
    assert (tmp_path / "assessment.pdf").read_bytes().startswith(b"%PDF")


def test_the_reference_is_what_the_code_says_and_explains_everything():
    assert reference.PAGE.read_text("utf-8") == reference.reference(), "run `make format`"
    assert not re.findall(r"^\| `.*\|  \|$", reference.reference(), re.MULTILINE)


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES if page != reference.PAGE) <= 23_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_option_and_link_exists(page):
    text = page.read_text()
    for line in re.findall(r"(?:^|`)pharos ([a-z][^`\n#>&;]*)", text, re.MULTILINE):
        command, words = reference.every_command(), line.split()
        while words and hasattr(command, "commands") and not words[0].startswith("--"):
            command = command.commands[re.split(r"\\?\|", words.pop(0))[0]]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", line)) <= known | {"--help"}, line
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", text)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
