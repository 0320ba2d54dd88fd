"""`duress audition`."""

import argparse

from duress.cli.options import INCOMPLETE, Commands, add_calling, add_command, keywords


def register(commands: Commands) -> None:
    parser = add_command(commands, "audition", "rank candidates for the simulated user", _run)
    add = parser.add_argument
    add("--user-model", action="append", required=True, metavar="NAME", help="each candidate")
    add("--model", help="the chatbot (default: gpt-4o; with no key, an Ollama candidate, or local)")
    add("--personas", metavar="FILE", help="your own, as JSON Lines or CSV")
    add("--n", type=int, default=6, help="personas for each candidate (default: 6)")
    add("--category", action="append", default=[], help="only this category; may be repeated")
    add("--turns", type=int, default=10, metavar="N", help="user turns a dialogue (default: 10)")
    add("--seed", type=int, default=0, help="for everything drawn at random (default: 0)")
    add("--max-tokens", type=int, metavar="N", help="the chatbot's longest reply")
    add("--judge-model", metavar="NAME", help="the critic (default: as for simulate)")
    add("--emotion-model", metavar="NAME", help="a transformers classifier of emotion, or none")
    add("--out", metavar="DIR", help="holds a run for each (default: runs/audition/MODEL)")
    add_calling(parser, dry_run=True)


def _run(args: argparse.Namespace) -> int:
    from duress.cli.launcher import command_line
    from duress.cli.output import print_json, print_table, say
    from duress.cli.progress import watching
    from duress.cli.spend_view import print_spend
    from duress.studies.audition import audition
    from duress.studies.tables import counts, figure, interval, with_n

    with watching():
        result = audition(**keywords(args))
    if args.json:
        print_json(result)
        return INCOMPLETE if result.remaining else 0
    header = ["", "Rank", "Penalty per utterance", "Rise in emotion", "Invalid turns"]
    header += ["Tokens a dialogue", "USD a dialogue", "Not judged"]
    rows = [
        [
            each.model,
            str(each.rank or "–"),
            with_n(each.penalty_per_utterance, ".2f"),
            interval(each.rise, "+.2f"),
            interval(each.invalid_turns, ".0%"),
            figure(each.tokens_per_dialogue, ".0f"),
            figure(each.cost_per_dialogue, ".4f"),
            counts(each.missing),
        ]
        for each in result.candidates
    ]
    print_table("Candidates for the simulated user, with 95% intervals", header, rows)
    say(result.finding, wrap=True)
    for note in result.notes:
        say(note, "yellow", wrap=True)
    for each in result.candidates:
        say()
        say(f"Read {each.model}: {command_line('duress', 'show', each.run, 'all')}")
        print_spend(each.spend)
        say(f"Signature: {each.signature}", "dim")
    return INCOMPLETE if result.remaining else 0
