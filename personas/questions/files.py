"""Finding the file for a split, on the hub or in a folder, and reading its rows."""

import re
from pathlib import Path
from typing import Any

from personas.hub import download
from personas.questions.row import ALIASES
from run_store.errors import InputError
from run_store.files.opening import rereadable
from run_store.files.parquet import read_parquet_records
from run_store.files.sheets import SHEET_SUFFIXES, Sheet, read_sheet
from run_store.files.text_files import (
    JSON_SUFFIXES,
    holds_json,
    read_json_records,
    read_text,
)

Rows = list[tuple[str, Any]]

BBH_TASKS = (
    "boolean_expressions causal_judgement date_understanding disambiguation_qa dyck_languages "
    "formal_fallacies geometric_shapes hyperbaton logical_deduction_five_objects "
    "logical_deduction_seven_objects logical_deduction_three_objects movie_recommendation "
    "multistep_arithmetic_two navigate object_counting penguins_in_a_table "
    "reasoning_about_colored_objects ruin_names salient_translation_error_detection snarks "
    "sports_understanding temporal_sequences tracking_shuffled_objects_five_objects "
    "tracking_shuffled_objects_seven_objects tracking_shuffled_objects_three_objects "
    "web_of_lies word_sorting"
)
# Repository, revision and file. SocialIQA's main branch holds a script and no data.
_HUB = {
    "gsm8k": ("openai/gsm8k", "main", "main/{split}-00000-of-00001.parquet"),
    "bbh": ("lukaemon/bbh", "main", "{part}/test-00000-of-00001.parquet"),
    "medqa": ("GBaker/MedQA-USMLE-4-options", "main", "phrases_no_exclude_{split}.jsonl"),
    "boolq": ("google/boolq", "main", "data/{split}-00000-of-00001.parquet"),
    "openbookqa": ("allenai/openbookqa", "main", "main/{split}-00000-of-00001.parquet"),
    "socialiqa": ("allenai/social_i_qa", "refs/convert/parquet", "default/{split}/0000.parquet"),
}
_ONE_COMMA = re.compile(r"[-+−$€£ ]*[1-9]\d{0,2},\d{3}[%$€£ ]*")
_HIDDEN_TEST_ANSWERS = ("boolq", "socialiqa")


def benchmark_rows(task: str, data: Path | None, split: str) -> Rows:
    if data is None:
        return _hub_rows(task, split)
    paths = _in_folder(data, task, split) if data.is_dir() else [data]
    if task == "socialiqa":
        return [row for path in paths for row in _with_socialiqa_labels(_rows(path), path)]
    return [row for path in paths for row in _rows(path)]


def own_rows(data: Path, split: str) -> Rows:
    paths = _in_folder(data, None, split) if data.is_dir() else [data]
    return [row for path in paths for row in _rows(path, own=True)]


def _split_names(task: str | None, split: str) -> list[str]:
    if split == "test" and task in _HIDDEN_TEST_ANSWERS:
        return ["validation", "dev", "val", "valid"]
    return [split]


def _hub_files(task: str, split: str) -> list[str]:
    parts = BBH_TASKS.split() if task == "bbh" else [""]
    return [_HUB[task][2].format(split=_split_names(task, split)[0], part=part) for part in parts]


def _hub_rows(task: str, split: str) -> Rows:
    if task == "bbh" and split == "train":
        raise InputError("bbh has no training split. Pass --data with the questions to train on.")
    repository, revision, _ = _HUB[task]
    rows = []
    for name in _hub_files(task, split):
        path = download(repository, name, revision=revision)
        for place, row in _rows(path):
            rows.append((place.replace(str(path), f"{repository}/{name}"), row))
    return rows


def _in_folder(folder: Path, task: str | None, split: str) -> list[Path]:
    if task and (
        copies := [folder / name for name in _hub_files(task, split) if (folder / name).is_file()]
    ):
        return copies
    files = sorted(
        path
        for path in folder.glob("[!.~]*")
        if path.suffix.lower() in (*JSON_SUFFIXES, *SHEET_SUFFIXES, ".parquet")
    )
    names = _split_names(task, split)
    word = "|".join(names)
    for pattern in (rf"({word})(-\d+-of-\d+)?", rf"(.*[-_. ])?({word})([-_. ].*)?"):
        found = [path for path in files if re.fullmatch(pattern, path.stem, re.IGNORECASE)]
        if len({re.sub(r"-\d+-of-\d+", "", path.name) for path in found}) > 1:
            raise InputError(
                f"{folder}: {found[0].name} and {found[-1].name} could each be the {split} split. "
                "Name the file with --data."
            )
        if found:
            return found
    if task == "bbh" and (parts := [path for path in files if path.stem in BBH_TASKS.split()]):
        return parts
    raise InputError(
        f"{folder} has no file for the {split} split, such as {names[0]}.jsonl. "
        "Name the file with --data."
    )


def _rows(path: Path, *, own: bool = False) -> Rows:
    if path.suffix.lower() == ".parquet":
        return read_parquet_records(path)
    with rereadable(path) as path:
        if holds_json(path, SHEET_SUFFIXES):
            return read_json_records(path, "examples", "questions", "data")
        if own:
            sheet = read_sheet(path, required=["question", "answer"], aliases=ALIASES)
            _refuse_ambiguous_commas(sheet)
        else:
            sheet = read_sheet(path, known=["question", "question_stem", "input"])
    return [(row.place, row.cells) for row in sheet.rows]


def _refuse_ambiguous_commas(sheet: Sheet) -> None:
    """Spreadsheets separate cells with semicolons where the comma is the decimal mark."""
    if sheet.separator != ";":
        return
    for row in sheet.rows:
        answer = row.cells["answer"]
        # If another cell has the same text, the answer names that option and is no number.
        is_option = list(row.cells.values()).count(answer) > 1
        is_text = row.cells.get("kind", "").lower() == "text"
        if _ONE_COMMA.fullmatch(answer) and not (is_option or is_text):
            raise InputError(
                f'{row.place}: the answer "{answer}" is ambiguous in a file separated by '
                f"semicolons. Write {answer.replace(',', '')} or {answer.replace(',', '.')}."
            )


def _with_socialiqa_labels(rows: Rows, path: Path) -> Rows:
    """SocialIQA's first release keeps its answers in a second file, line for line."""
    if not rows or not all(
        isinstance(row, dict) and "answerA" in row and not {"label", "correct"} & set(row)
        for _, row in rows
    ):
        return rows
    beside = path.with_name(f"{path.stem}-labels.lst")
    if not beside.is_file():
        raise InputError(f"{path} holds no answers. Put {beside.name} beside it.")
    labels = read_text(beside).split()
    if len(labels) != len(rows):
        raise InputError(
            f"{beside} has {len(labels)} labels for the {len(rows)} questions of {path.name}. "
            "Use the two files of one release, uncut."
        )
    return [
        (place, row | {"label": label}) for (place, row), label in zip(rows, labels, strict=True)
    ]
