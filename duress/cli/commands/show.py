"""`duress show`."""

import argparse
from functools import partial

from duress.cli.flags import Commands, add_command, options_of
from duress.settings.options.reading import ShowOptions


def register(commands: Commands) -> None:
    text = "a run's summary, or a transcript"
    add_command(commands, "show", text, _run, ShowOptions)


def _run(args: argparse.Namespace) -> None:
    from duress.cli.output import print_result
    from duress.cli.views.summary import print_summary
    from duress.cli.views.transcript import print_listing, print_transcripts
    from duress.results.export import find_transcripts
    from duress.results.listing import list_dialogues, unjudged_on
    from duress.studies.reading import summarize
    from duress.studies.table import open_run
    from run_store.errors import InputError

    options = options_of(args)
    listing = options.list or options.split or options.type
    if options.id is None and not listing:
        named = bool(options.judge_model)
        view = partial(print_summary, in_full=options.full, named_judge=named, by=options.by)
        print_result(summarize(options), view, as_json=args.json)
        return
    if options.by:
        raise InputError("--by groups the summary's figures. Leave it out, or --list and the ID.")
    if options.id is not None and listing:
        raise InputError(
            "--list, --split and --type list many dialogues. Leave out the flag or the ID."
        )
    with open_run(options.run, options.judge_model, for_rates=False) as run:
        if options.id is not None:
            print_result(find_transcripts(run, options.id), print_transcripts, as_json=args.json)
            return
        records = list_dialogues(run, split=options.split, types=options.type)
        unjudged, item = unjudged_on(run, options.type), run.study.words.item_in_words
    print_result(records, partial(print_listing, item=item, unjudged=unjudged), as_json=args.json)
