"""A table as LaTeX, in text of a fixed size that fits the page of a standard 10 pt article."""

import math
import re
from collections.abc import Iterator

from duress.reporting.columns import Block, blocks, figure_columns, stacked, width_of
from duress.results.formatting import visible
from duress.results.tables import Cell, Table

_DIGIT_EM = 0.5
_ROOM = 80
"""Digits of `\\footnotesize` on a line of 345 pt."""
_LINES_A_PAGE = 44
"""A float cannot break across pages, so a longer table is continued in another."""
_LONG_WORD = re.compile(r"\S{15,}")
_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "–": "--",
        "−": "$-$",
        "α": r"$\alpha$",
        "κ": r"$\kappa$",
        "ρ": r"$\rho$",
        # The default font encoding has no guillemets.
        "«": "``",
        "»": "''",
        "\N{ZERO WIDTH SPACE}": r"\allowbreak{}",
    }
)


def as_latex(name: str, table: Table, signature: str) -> bytes:
    """The table is labelled `tab:NAME`. Its continuations, if any, are `tab:NAME:2` and so on."""
    floats: list[list[str]] = [[]]
    room = _LINES_A_PAGE - sum(math.ceil(len(note) / _ROOM) for note in table.notes)
    left = room
    for block in blocks(table, _ROOM):
        for height, lines in _tabulars(block, room):
            if floats[-1] and height > left:
                floats.append([])
                left = room
            floats[-1] += [r"\par\medskip", *lines] if floats[-1] else lines
            left -= height
    floats[-1] += [rf"\par\smallskip{{\raggedright {_escaped(note)}\par}}" for note in table.notes]

    lines = [r"% Needs \usepackage{booktabs}", f"% Signature: {_one_line(signature)}"]
    for number, body in enumerate(floats, 1):
        title, label = (table.title, name)
        if number > 1:
            title, label = f"{title} (continued)", f"{name}:{number}"
        lines += [
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_escaped(title)}}}",
            rf"\label{{tab:{label}}}",
            r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
            *body,
            r"\end{table*}",
        ]
    return "".join(f"{each}\n" for each in lines).encode()


def _tabulars(block: Block, most_lines: int) -> Iterator[tuple[int, list[str]]]:
    """Each with its height in lines. All begin with the header."""
    figures = figure_columns(block.table)
    alignment = "".join("r" if each else "l" for each in figures)

    def line(row: list[str], place: str = "t") -> str:
        cells = zip(row, block.widths, figures, strict=True)
        return " & ".join(_cell(*each, block.is_stacked, place) for each in cells) + r" \\"

    def height(row: list[str]) -> int:
        return max(map(_height, row, block.widths, [block.is_stacked] * len(row)))

    def tabular(body: list[str]) -> list[str]:
        head = [rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule"]
        head += [line(block.table.header, "b"), r"\midrule"]
        return [*head, *body, r"\bottomrule", r"\end{tabular}"]

    body: list[str] = []
    used = frame = height(block.table.header) + 2
    for row in block.table.rows:
        needed = height(row) if row else 1
        if body and used + needed > most_lines:
            yield used, tabular(body)
            body, used = [], frame
        if row or body:
            body.append(line(row) if row else r"\midrule")
            used += needed
    yield used, tabular(body)


def _height(text: str, width: int, is_stacked: bool) -> int:
    if is_stacked and len(lines := stacked(text)) > 1:
        return len(lines)
    # Lines that break between words are not full.
    return 1 if width_of(text) <= width else math.ceil(1.15 * width_of(text) / width)


def _cell(text: str, width: int, is_figure: bool, is_stacked: bool, place: str) -> str:
    has_minus_signs = isinstance(text, Cell) and not text.startswith("undefined")
    lines = stacked(text) if is_stacked else [text]
    escaped = [_escaped(each.replace("-", "−") if has_minus_signs else each) for each in lines]
    if len(lines) > 1:
        inner = r"\\".join(escaped)
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{inner}\end{{tabular}}"
    if width_of(text) <= width:
        return escaped[0]
    ragged = r"\raggedleft" if is_figure else r"\raggedright"
    return rf"\parbox[{place}]{{{width * _DIGIT_EM:g}em}}{{{ragged}\strut {escaped[0]}\strut}}"


def _one_line(text: str) -> str:
    return " ".join(visible(text).split())


def _escaped(text: str) -> str:
    """A long word, such as a model's address, may be broken after every eighth character."""

    def breakable(word: re.Match[str]) -> str:
        return "\N{ZERO WIDTH SPACE}".join(re.findall(".{1,8}", word[0]))

    return _LONG_WORD.sub(breakable, _one_line(text)).translate(_ESCAPES)
