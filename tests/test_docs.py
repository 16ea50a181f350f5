"""The README and docs: their examples run, their links lead somewhere, and they name what exists."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import fields
from pathlib import Path

import click
import pytest

from syncline import Options, cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-e", "-o", "pipefail", "-c"]}


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    return [(language, code) for language, code in FENCE.findall(read(page)) if language in RUNNERS]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run(command, folder):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for language, code in examples(page):
        run([*RUNNERS[language], code], tmp_path)


def test_the_readmes_first_command_aligns_the_example():
    after_installing = FENCE.search(read("README.md"))[2].rpartition("&& .venv/bin/")[2]
    assert run([*RUNNERS["sh"], after_installing], ROOT).count('"aligned"') > 20


def test_ci_runs_the_readmes_test_command():
    assert FENCE.findall(read("README.md"))[1][1].strip() in read(".ci/run")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCE.sub("", read(page)))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in read("README.md")] == []


def test_every_option_is_documented():
    commands = [cli.syncline.get_command(None, name) for name in cli.COMMANDS]
    flags = {max(p.opts, key=len) for each in commands for p in each.params if isinstance(p, click.Option)}
    assert flags - set(re.findall(r"--[\w-]+", read("docs/commands.md"))) == set()
    assert {field.name for field in fields(Options)} <= set(re.findall(r"`(\w+)`", read("docs/api.md")))


def test_every_reason_is_documented():
    source = "".join(map(read, (ROOT / "src").rglob("*.py")))
    reasons = set(re.findall(r'(?:Input|Alignment)Error\(\s*"(\w+)"', source))
    assert reasons - set(re.findall(r"`(\w+)`", read("docs/api.md") + read("docs/corpora.md"))) == set()
