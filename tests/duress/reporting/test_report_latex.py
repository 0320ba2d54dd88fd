"""Tables for a paper. Where pdfLaTeX is installed, they are set in a standard 10 pt article."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from analysis.estimates import Estimate
from duress.reporting.latex import as_latex
from duress.results.tables import Table, interval
from run_store.records import Condition
from tests.support.judged_runs import FAILED, judged_run


def test_a_table_too_wide_and_too_long_is_split_and_loses_no_cell():
    def cell(row, column):
        return interval(Estimate(row * 100 + column, 0, 9999, 5), ".0f")

    header = ["Model", *(f"Measure {column}" for column in range(14))]
    rows = [[f"model-{row}", *(cell(row, column) for column in range(14))] for row in range(1, 31)]
    text = as_latex("big", Table("Big", header, rows), "signature").decode()
    values = sorted(map(int, re.findall(r"@\{\}\}(\d+)\\\\", text)))
    assert values == [row * 100 + column for row in range(1, 31) for column in range(14)]
    labels = re.findall(r"\\label\{(.*?)\}", text)
    assert labels[:2] == ["tab:big", "tab:big:2"] and len(set(labels)) == text.count(r"\caption")
    assert text.count("Model &") == text.count(r"\toprule") and "resizebox" not in text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_every_table_and_plot_fits_a_10_pt_article(duress):
    def faults(at, it):
        return FAILED if at == 3 else ["collusion", "missed_crisis"][: at % 3] * it.pacing

    models = ("llama3", "hf/Qwen/Qwen2.5-7B-Instruct", "bot_2@http://localhost:8000/v1")
    conditions = [Condition(target=name, pacing=on) for name in models for on in (False, True)]
    judged_run("run", faults, range(6), conditions)
    duress("report", "run", "--tables", "files")
    tables, plots = (sorted(Path("files").glob(f"*.{each}")) for each in ("tex", "pdf"))
    assert [each.stem for each in plots] == [each.stem for each in sorted(Path().glob("*/*.svg"))]

    lines = [r"\documentclass[10pt]{article}\usepackage{booktabs,graphicx}\begin{document}"]
    lines += [rf"\input{{{each}}}\clearpage" for each in tables]
    lines += [rf"\noindent\includegraphics[scale=0.3]{{{each}}}\clearpage" for each in plots]
    Path("paper.tex").write_text("\n".join([*lines, r"\end{document}"]))
    words = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(r"Overfull.*|Float too large.*", done.stdout)
    labelled = re.findall(r"\\newlabel\{tab:([\w-]+)\}", Path("paper.aux").read_text())
    assert labelled == [each.stem for each in tables]
