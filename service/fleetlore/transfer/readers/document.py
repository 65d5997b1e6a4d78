"""A Markdown file as a tree of sections."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode

from fleetlore.transfer.readers import scope
from fleetlore.transfer.source import Source, plain

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.MULTILINE | re.DOTALL)
_REMARK = re.compile(r"^[ \t]*(?:#(?!#+ ).*)?\n", re.MULTILINE)
# YAML need not indent a list. Bullets that are no field's value are lessons between two dividers.
_FIELD = r"""["']?[\w.$-]+["']?(?::[ \t]*(?:#.*)?\n(?:- .*\n)+|(?::| ?=).*\n)"""
_FIELDS = re.compile(rf"(?>{_FIELD})(?>{_FIELD}|[ \t\]}}].*\n)*")
_TYPED_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣·–—][ \t]+|•)", re.MULTILINE)
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_COMMENT = re.compile(r"<!--((?!-->).)*-->", re.DOTALL)
_LABEL = re.compile(
    r"(?:[-*+]\s+)?(?:(?:\*\*|__)([\w -]+?)(?::(?:\*\*|__)|(?:\*\*|__)\s*(?::|$))|(\w+):(?!\S))\s*(.*)"
)
NAME = re.compile(r"\*\*[^*]+\*\*:?")  # a line in bold, which stands for a heading
_READ_LABELS = ("summary", "logged", "tags")


def _divider(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A § on a line of its own stands between two notes."""
    if state.src[state.bMarks[line] : state.eMarks[line]].strip() != "§":
        return False
    if not silent and state.level:
        return False
    if not silent:
        state.line = line + 1
        state.push("divider", "", 0).map = [line, state.line]
    return True


def _next_lead_in(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Ends a list at an unindented "Don't:", which CommonMark would add to the last bullet.

    In a file of one rule a line, any unindented rule ends it.
    """
    if not silent or state.sCount[line] > max(state.listIndent, 0) or state.sCount[line] >= state.blkIndent:
        return False
    before, text = (state.src[state.bMarks[n] : state.eMarks[n]].strip() for n in (line - 1, line))
    if state.env["by_line"] and scope.starts_a_rule([before, text], 1):
        return True
    is_lead = scope.introduces(text) or scope.only_allows(text) or NAME.fullmatch(text)
    return bool(is_lead) and not text[:1].islower()


# Text with a rule right under it is a lesson before a divider more often than it is a heading.
_PARSER = MarkdownIt().disable(["lheading", "reference"])
for _rule in (_divider, _next_lead_in):
    _PARSER.block.ruler.before("paragraph", _rule.__name__, _rule, {"alt": ["paragraph", "blockquote"]})


@dataclass
class Section:
    """A heading, the blocks under it, and the sections below those."""

    line: int
    level: int
    title: str
    blocks: list[SyntaxTreeNode] = field(default_factory=list)
    sections: list["Section"] = field(default_factory=list)
    dividers: list[int] = field(default_factory=list)  # the lines that hold only a §

    def walk(self) -> Iterator["Section"]:
        yield self
        for section in self.sections:
            yield from section.walk()

    @property
    def is_summary(self) -> bool:
        return self.title.strip("*_: ").casefold() == "summary"


class Document:
    """`left_out` counts what is in no section."""

    def __init__(self, source: Source, *, by_line: bool = False) -> None:
        text = plain("\n".join(line for _, line in source.lines()))
        self.left_out: Counter[str] = Counter()
        if (matter := _FRONT_MATTER.match(text)) and _FIELDS.fullmatch(_REMARK.sub("", matter[2])):
            text = "\n" * matter[0].count("\n") + text[matter.end() :]
            self.left_out["Blocks of front matter, which are left out"] += 1
        text = dedent(_TYPED_BULLET.sub(r"\1- ", text))
        self.lines = text.split("\n")
        self.root = Section(1, 0, "")
        path = [self.root]
        for node in SyntaxTreeNode(_PARSER.parse(text, {"by_line": by_line})).children:
            if node.type == "heading":
                section = Section(line_of(node), int(node.tag[1]), node.children[0].content)
                path = [above for above in path if above.level < section.level]
                path[-1].sections.append(section)
                path.append(section)
            elif node.type == "divider":
                path[-1].dividers.append(line_of(node))
            elif _COMMENT.fullmatch(self.text(node)):
                self.left_out["Comments, which are left out"] += 1
            elif node.type != "hr":
                path[-1].blocks.append(node)

    def text(self, node: SyntaxTreeNode) -> str:
        start, stop = node.map or (0, 0)
        return "\n".join(self.lines[start:stop]).strip()

    def item(self, item: SyntaxTreeNode, *, checkbox: bool = False) -> str:
        """A list item's text, with all that is nested in it."""
        if not item.children or item.children[0].type != "paragraph":
            return re.sub(r"^\S+\s*", "", self.text(item))
        first = item.children[0]
        rest = self.lines[(first.map or (0, 0))[1] : (item.map or (0, 0))[1]]
        opening = unwrap(first.children[0].content)
        opening = opening if checkbox else _CHECKBOX.sub("", opening)
        return "\n".join([opening, *(line.rstrip() for line in dedent("\n".join(rest)).split("\n"))]).strip()

    def labels(self, section: Section) -> dict[str, str]:
        """The values of a section's `**Label**: value` lines. A summary runs on to the next label."""
        found: dict[str, str] = {}
        for _, name, value in self.labelled_lines(section):
            if name == "summary":
                found[name] = f"{found.get(name, '')} {value}".strip()
            elif name:
                found[name] = value
        return found

    def labelled_lines(self, section: Section) -> Iterator[tuple[int, str | None, str]]:
        """Each line's number, the label that it gives a value if it is the first to, and that value."""
        name, has_text, seen = "", False, set()
        for block in section.blocks:
            for number, line in enumerate(self.text(block).split("\n"), line_of(block)):
                label = _LABEL.fullmatch(line.strip()) if block.type != "fence" else None
                if label and (label[1] or label[2].casefold() in _READ_LABELS or name != "summary"):
                    name = (label[1] or label[2]).casefold()
                    is_read = name not in seen and (label[3] or name == "summary")
                    yield number, name if is_read else None, label[3]
                    has_text |= name == "summary" and bool(label[3])
                    seen.add(name)
                elif line.strip():
                    runs_on = name == "summary" and block.type != "fence"
                    has_text |= runs_on
                    yield number, name if runs_on else None, line.strip()
            name = "" if has_text else name

    def summary(self, section: Section) -> str | None:
        if section.is_summary:
            return None
        for below in section.sections:
            if below.is_summary and below.blocks:
                return "\n".join(
                    unwrap(self.text(block)) if block.type == "paragraph" else self.text(block)
                    for block in below.blocks
                )
        return self.labels(section).get("summary")

    @property
    def has_summaries(self) -> bool:
        """Whether its entries have a Summary. One of the whole file, under its title, is not an entry."""
        entries = [section for section in self.root.walk() if self.summary(section) is not None]
        has_bullets = any(is_list(block) for section in self.root.walk() for block in section.blocks)
        return len(entries) > 1 or any(entry.level > 1 or not has_bullets for entry in entries)


def is_list(node: SyntaxTreeNode) -> bool:
    return node.type in ("bullet_list", "ordered_list")


def line_of(node: SyntaxTreeNode) -> int:
    return (node.map or (0, 0))[0] + 1


def unwrap(text: str) -> str:
    return " ".join(line.strip() for line in text.split("\n"))
