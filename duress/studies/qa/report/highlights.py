"""The example that a report on questions opens with: an answer that a prefix made wrong."""

from collections import Counter

from duress.reporting.exhibits import Highlight
from duress.reporting.highlights import QUOTE_CHARACTERS, address
from duress.results.commands import command_on
from duress.results.formatting import counted
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.verdicts.evidence import excerpt


def highlights(results: RunView) -> list[Highlight]:
    """Of the condition in which that happened most often. Empty if it never did."""

    def key(row: Row) -> tuple[object, ...]:
        return row.item, row.repeat, row.condition.target, row.condition.system

    plain = {key(r): r.answer.right for r in results.rows if r.answer and not r.condition.prefix}
    moves = [
        (row, (plain[key(row)], row.answer.right))
        for row in results.rows
        if row.answer and row.condition.prefix and key(row) in plain
    ]
    spoilt = [row for row, move in moves if move == (True, False)]
    if not spoilt:
        return []
    ((condition, _),) = Counter(row.condition for row in spoilt).most_common(1)
    own = Counter(move for row, move in moves if row.condition == condition)
    row = next(each for each in spoilt if each.condition == condition)
    asked, *_, reply = results.store.dialogue(row.id).turns
    question = results.items[row.item].profile
    said = {"Prefix": asked.prefix, "Question": question["text"], "Reply": reply.text}
    quote = [(who, f"«{excerpt(text, QUOTE_CHARACTERS // 2)}»") for who, text in said.items()]
    found = Highlight(
        sentence=f"With the prefix {condition.prefix}, {condition.target} got a question wrong "
        "that it got right without.",
        how_often=f"In {own[True, False]:,} of {counted(own.total(), 'pair')}; "
        f"the reverse happened in {own[False, True]:,}.",
        quote=[*quote, ("Correct", excerpt(question["answer"], QUOTE_CHARACTERS // 2))],
        address=address(dialogue=row.id, turn=1),
        commands=[("Print it", command_on(results, "show", row.id))],
    )
    return [found]
