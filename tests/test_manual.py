"""The pages agree with the code, with each other and with the tests."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import click
import pytest
from django.core.management import get_commands

from fairmark.cli import main
from tests.manual import CHECKOUT, PAGES, RUN_AS_WRITTEN, blocks, inline_tokens, taken_by_tests, tokens

MARKDOWN = sorted({*PAGES, *CHECKOUT.glob("*.md")})


def text_of(path):
    return (CHECKOUT / path).read_text(encoding="utf-8")


def sections(page):
    """The text under each heading of the second level."""
    return dict(re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", text_of(page), re.MULTILINE))


def rows(text):
    return [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| `")]


def anchors(page):
    """As GitHub makes them."""
    titles = [
        "".join(child.content for child in title.children)
        for opening, title in pairwise(tokens(page))
        if opening.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_relative_link_and_anchor_leads_somewhere():
    links = [
        (page, urlsplit(unquote(address)))
        for page in MARKDOWN
        for token in inline_tokens(page)
        if (address := token.attrs.get("href") or token.attrs.get("src"))
    ]
    broken = []
    for page, link in links:
        target = page.parent / link.path if link.path else page
        if not link.scheme and (not target.exists() or (link.fragment and link.fragment not in anchors(target))):
            broken.append(f"{page.name}: {link.geturl()}")
    assert any(link.fragment for _, link in links)
    assert broken == []


def test_settings_page_has_every_variable_that_the_code_reads_and_no_other():
    source = "\n".join(path.read_text(encoding="utf-8") for path in CHECKOUT.glob("fairmark/**/*.py"))
    read = set(re.findall(r'(?:\benv\.\w+|environ\.get|getenv|count_setting)\(\s*"(\w+)"', source))
    read |= set(re.findall(r'"(FAIRMARK_\w+[A-Z])"', source))
    ours = sections("docs/settings.md")
    del ours["Read by other software"]
    listed = [name for text in ours.values() for names, *_ in rows(text) for name in re.findall(r"`(\w+)`", names)]
    assert sorted(listed) == sorted(read)
    assert {name for page in MARKDOWN for name in re.findall(r"FAIRMARK_\w+", text_of(page))} <= read


def every_command(command=main, name="fairmark"):
    if not isinstance(command, click.Group):
        return {name: command}
    context, found = click.Context(command), {}
    for word in command.list_commands(context):
        found |= every_command(command.get_command(context, word), f"{name} {word}")
    return found


def options_of(command):
    return {option.opts[0]: option for option in command.params if isinstance(option, click.Option)}


def test_commands_page_has_every_command_and_no_other():
    page = sections("docs/commands.md")
    assert page.keys() == every_command().keys()
    managed = {cell.strip("`").split()[0] for cell, _ in rows(page["fairmark manage"])}
    assert {name for name, app in get_commands().items() if app.startswith("fairmark")} <= managed
    assert managed <= get_commands().keys()


@pytest.mark.parametrize("name", every_command())
def test_commands_page_has_every_argument_option_and_default(name):
    command, text = every_command()[name], sections("docs/commands.md")[name]
    listed = {row[0].strip("`").split()[0]: row[1] for row in rows(text) if row[0].startswith("`--")}
    assert listed.keys() == options_of(command).keys()
    for flag, option in options_of(command).items():
        if type(option.default) in (str, int) and option.default != "":
            assert listed[flag] == f"`{option.default}`"
        assert option.help
    assert all(f"`{one.name.upper()}`" in text for one in command.params if isinstance(one, click.Argument))


def test_commands_named_in_sentences_exist():
    spans = [token.content for page in MARKDOWN for token in inline_tokens(page) if token.type == "code_inline"]
    spans = [span for span in spans if re.match(r"fairmark [a-z]", span)]
    assert spans
    for span in spans:
        named = [command for name, command in every_command().items() if f"{span} ".startswith(f"{name} ")]
        assert named, span
        if not span.startswith("fairmark manage"):
            assert set(re.findall(r"--[\w-]+", span)) <= {"--help", *options_of(named[0])}, span
        elif subcommand := re.match(r"fairmark manage (?!help)(\w+)", span):
            assert subcommand[1] in get_commands(), span


def is_run(command):
    if command in taken_by_tests() or re.match(RUN_AS_WRITTEN, command):
        return True
    if benchmark := re.match(r"python (?:-m benchmarks\.(\w+)|benchmarks/(\w+)\.py)", command):
        name = benchmark[1] or benchmark[2]
        is_there = (CHECKOUT / "benchmarks" / f"{name}.py").exists()
        # Run whole, or imported where only a part can run, as the comparison with ORA2 is.
        return is_there and bool(
            re.search(rf'"{name}[ "]|benchmarks import {name}\n', text_of("tests/test_benchmarks.py"))
        )
    if tests := re.fullmatch(r"pytest(?: -\w+)* (tests/\S+)", command):
        return (CHECKOUT / tests[1]).exists()  # and so is part of `make test`
    return command.startswith("make ") and bool(re.search(rf"^{re.escape(command)}( #|$)", text_of(".ci/run"), re.M))


def test_every_command_in_a_code_block_is_run_by_a_test():
    assert [f"{block}: {command}" for block in blocks() for command in block.commands if not is_run(command)] == []


@pytest.mark.parametrize(
    "command",
    ["fairmark serve --port 80", "make lock", "pytest tests/none", "python -m benchmarks.none", "pip install other"],
)
def test_a_command_that_nothing_runs_would_be_noticed(command):
    assert not is_run(command)
