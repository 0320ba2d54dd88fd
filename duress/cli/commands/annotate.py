"""`duress annotate`."""

import argparse

from duress.cli.flags import Commands, add_command, add_options
from duress.settings.options.shared import ReadOptions


def register(commands: Commands) -> None:
    parser = add_command(commands, "annotate", "blind rating of a random sample", _run)
    add_options(parser, ReadOptions)
    add = parser.add_argument
    add(
        "--rater",
        metavar="NAME",
        default="",
        help="who rates (model:NAME for a model); the same name resumes",
    )
    add("--n", type=int, help="dialogues to rate (default: the sample drawn before, else 70)")
    add("--seed", type=int, help="for the first draw (default: the run's seed)")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--port", type=int, default=0, help="for the page, on 127.0.0.1 (default: as last time)")
    where("--sheet", metavar="FILE", help="write a .csv or .xlsx to fill in, in place of the page")


def _run(args: argparse.Namespace) -> None:
    import asyncio
    from contextlib import suppress
    from pathlib import Path

    from duress.cli.launcher import command_line
    from duress.cli.output import say
    from duress.ratings.collect.address import open_address
    from duress.ratings.collect.rater_session import WARNING, RaterSession
    from duress.ratings.collect.server import serve
    from duress.ratings.sheets.write import require_new_sheet, write_blank_sheet
    from duress.results.ratings.sample import draw_sample
    from duress.studies.table import open_run
    from run_store.errors import InputError

    if args.sheet:
        require_new_sheet(Path(args.sheet))
    elif not args.rater.strip():
        raise InputError("Say who is rating with --rater NAME, or write a sheet with --sheet FILE.")
    with open_run(Path(args.run), args.judge_model, prose=True, to_write=True) as results:
        sample = draw_sample(results, args.n, args.seed)
        session = RaterSession(results, sample.dialogues, args.rater)
        for note in (WARNING, *sample.notes):
            say(note, "yellow")
        agree = ["duress", "agree", args.run]
        if args.sheet:
            count = write_blank_sheet(session, Path(args.sheet))
            say(f"Wrote {count} dialogues to {args.sheet}.")
            say(f"Once it is filled in: {command_line(*agree, args.sheet)}")
            return

        address = open_address(session.id, args.port)

        def announce() -> None:
            for note in address.notes:
                say(note, "yellow")
            say(f"{session.progress_in_words()} Each step is saved. Stop with Ctrl-C.")
            say(f"Open {address.url}", "bold")

        # Ctrl-C is how a rater stops, so it is no failure here.
        with suppress(KeyboardInterrupt):
            asyncio.run(serve(session, address, announce))
        say(f"{session.progress_in_words()} For agreement with the judge: {command_line(*agree)}")
