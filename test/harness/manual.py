"""The code blocks of the manual, so that tests run what readers read."""

import re
from dataclasses import dataclass
from pathlib import Path

from .process import PROJECT


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    name: str  # from "name=..." after the language; a named block needs a test of its own
    code: str


def pages_in(project: Path) -> list[Path]:
    return [project / "README.md", *sorted(project.glob("docs/*.md"))]


def blocks_of(pages: list[Path]) -> list[Block]:
    return [
        Block(page.name, language, name, code)
        for page in pages
        for language, name, code in re.findall(
            r"^```(\w+)(?: name=(\S+))?\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL
        )
    ]


PAGES = pages_in(PROJECT)
BLOCKS = blocks_of(PAGES)


def snippet(name: str) -> str:
    (code,) = [block.code for block in BLOCKS if block.name == name]
    return code


def recipe(tool: str, column: int) -> str:
    """The code in a cell of the table of migration tools."""
    page = (PROJECT / "docs/frameworks.md").read_text()
    (row,) = re.findall(rf"^\| {tool} [\d.]+ \|(.*)\|$", page, re.MULTILINE)
    return str(re.findall(r"`([^`]*)`", row.split("|")[column])[0])


def page_sql(page: str, blocks: list[Block] = BLOCKS) -> str:
    """The page's SQL that runs from top to bottom on one server."""
    return "\n".join(b.code for b in blocks if (b.page, b.language, b.name) == (page, "sql", ""))


def example(name: str) -> str:
    return (PROJECT / "examples" / name).read_text()
