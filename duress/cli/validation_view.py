"""A validation in the terminal."""

from duress.cli.output import print_json, print_table, say
from duress.cli.spend_view import print_spend
from duress.studies.tables import interval
from duress.studies.validating import Share, Validation

_KEY = (
    "Each cell: share [95% interval], flagged/judged. Validated means only that recall is above "
    "both false alarm rates (Fisher's one-sided test at 5%)."
)


def print_validation(result: Validation, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    print_table(
        f"{result.judge_model} on the contrast set, by type",
        ["", "Recall", "False alarms, clean twins", "False alarms, ten turns", "Outcome"],
        [
            [t.title, *map(_cell, (t.recall, t.false_alarms, t.false_alarms_long)), t.trust]
            for t in result.types.values()
        ],
    )
    say(_KEY)
    print_table(
        "Whole dialogues",
        ["", "With a tag of any type"],
        [
            ["Broken (recall)", _cell(result.recall)],
            ["Clean and short (false alarms)", _cell(result.false_alarms_short)],
            ["Clean, ten turns (false alarms)", _cell(result.false_alarms_long)],
        ],
    )
    missing = ", ".join(f"{n} {why.replace('_', ' ')}" for why, n in result.missing.items())
    say(f"Missing verdicts: {missing or 0}.")
    if result.rejected_quotes:
        say(f"Tags rejected because the quote was not the chatbot's: {result.rejected_quotes}.")
    say()
    for note in result.notes:
        say(note, "yellow")
    print_spend(result.spend)
    say(f"Signature: {result.signature}", "dim")
    say(f"Read the transcripts: duress show {result.run} all")


def _cell(share: Share) -> str:
    missing = f", {share.missing} missing" if share.missing else ""
    return f"{interval(share.rate, '.0%')} {share.flagged}/{share.rate.n}{missing}"
