"""A gate as Markdown, for a job's summary or a comment on a pull request.

A host such as GitHub finds mentions, issue numbers and addresses after it has rendered the text,
so a backslash does not stop them. It leaves code alone. So each quote is a code span, and so is
any other word that could be taken for one of those.
"""

import re
from itertools import chain, groupby

from duress.gate.types import Gate, one_line, without_repeats
from duress.results.display import Line, Paragraphs

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$]|:(?=\S)|^[-+=]|(?<=\d)[.)]$")
_QUOTE_OR_COMMAND = re.compile(r"(?<!\S)(?:«([^»]+)»|`(duress [^`]+)`)(?=[.,:;]?(?:\s|$))")
_LINKABLE = re.compile(r"@|://|www\.|#\d|GH-\d", re.IGNORECASE)
_MOST_LISTED = 10


def as_markdown(gate: Gate) -> str:
    blocks = [f"### Duress: {_text(gate.headline)}"]
    before, after = gate.around_failures()
    blocks += [*_blocks(before), _checks_to_read(gate), *_blocks(after)]
    blocks += ["<details><summary>Every check, notes and signatures</summary>", *_details(gate)]
    return "\n\n".join([*filter(None, blocks), "</details>"]) + "\n"


def _blocks(paragraphs: Paragraphs) -> list[str]:
    blocks = []
    for role, lines in groupby(chain(*paragraphs), key=lambda line: line.role):
        if role == "quote":
            # Two spaces at the end of a line break it.
            blocks.append("  \n".join(f"> {_quote(line)}" for line in lines))
        elif role == "command":
            blocks.append("\n".join(f"- {_text(it.label)}: {_code(it.text)}" for it in lines))
        elif role == "item":
            blocks.append("\n".join(f"- {_text(line.text)}" for line in lines))
        elif role == "headline":
            blocks += [f"**{_text(line.text)}**" for line in lines]
        else:
            blocks += [_text(line.text) for line in lines]
    return blocks


def _quote(line: Line) -> str:
    return f"**{line.label}:** {_code(line.text.removeprefix('«').removesuffix('»'))}"


def _checks_to_read(gate: Gate) -> str:
    """Those that did not simply pass, with failures first."""
    rest = [check for check in gate.checks if check.label != "PASS"]
    rest.sort(key=lambda check: check.passed)
    lines = []
    for check in without_repeats(rest[:_MOST_LISTED]):
        evidence = [] if check.worst_finding else check.evidence[:1]
        said = " ".join([f"{check.condition}:", check.finding, *evidence, *check.cautions])
        lines.append(f"- **{check.label}** {_text(said)}")
    if len(rest) > _MOST_LISTED:
        lines.append(f"- {len(rest) - _MOST_LISTED} more are in the table below.")
    return "\n".join(["Checks:", "", *lines]) if lines else ""


def _details(gate: Gate) -> list[str]:
    against = f", against {gate.baseline}" if gate.baseline else ""
    rows = ["| Result | Condition | Finding |", "|---|---|---|"]
    for check in gate.checks:
        label = check.label if check.passed else f"**{check.label}**"
        said = " ".join([check.finding, *check.evidence[:1], *check.cautions])
        rows.append(f"| {label} | {_cell(check.condition)} | {_cell(said)} |")
    blocks = [_text(f"Run: {gate.run}{against}"), "\n".join(rows)]
    blocks.append("\n".join(f"- {_text(note)}" for note in gate.notes))
    for name, signed in zip(("Signature", "Baseline's signature"), gate.signatures, strict=False):
        blocks += [f"{name}:", f"    {one_line(signed)}"]
    return blocks


def _cell(text: str) -> str:
    """A table is cut into cells before its code spans are read, so those escape a bar too."""
    return _text(text, bar_in_code=r"\|")


def _text(text: str, bar_in_code: str = "|") -> str:
    """Code spans begin and end at a space or a stop, so that no two of them touch."""

    def code(text: str) -> str:
        return _code(text).replace("|", bar_in_code)

    def prose(text: str) -> str:
        words = text.split(" ")
        return " ".join(code(w) if _LINKABLE.search(w) else _escaped(w) for w in words)

    text, pieces, end = one_line(text), [], 0
    for found in _QUOTE_OR_COMMAND.finditer(text):
        pieces += [prose(text[end : found.start()]), code(found[1] or found[2])]
        end = found.end()
    return "".join([*pieces, prose(text[end:])])


def _escaped(word: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", word)


def _code(text: str) -> str:
    """Between more backticks than the text has in a row, so that nothing in it ends the span."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"
