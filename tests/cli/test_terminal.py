"""What a terminal is shown: tables that fit it, colour, and nothing that steers it."""

import json
import re
import unicodedata

import pytest
from support import training_job
from support.kineto_files import csv_rows, kernel, launch, operator, span, step, write_trace
from support.terminal import shown_by

PLAIN = {"NO_COLOR": "1"}
STYLE = re.compile(r"\x1b\[\d+m")
HOSTILE = "a\x1b[2J\x07\x7f\x9b\u202e\u2066\u200f\u061c\u2028z"
ESCAPED = r"a\x1b[2J\x07\x7f\x9b\u202e\u2066\u200f\u061c\u2028z"


def cells(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


def steering(text):
    return {letter for letter in text if unicodedata.category(letter) in ("Cc", "Cf", "Zl")} - {
        "\n"
    }


def starved_job(path, name, work=100):
    events = []
    for number in range(1, 7):
        at = 3000 * number
        events += [step(number, at, 2010 + work), span("load batch " + name, at, 2000)]
        events += [operator(name, at + 2000, 5), launch(at + 2001, number)]
        events += [kernel(label, at + 2010, work, correlation=number) for label in (name, "short")]
    return write_trace(path, events, host_name=name)


@pytest.mark.parametrize("columns", [40, 60, 80, 120])
@pytest.mark.parametrize("name", ["long_name_" * 12, "\u77e9\u9635" * 30], ids=["latin", "wide"])
def test_no_line_is_wider_than_the_terminal_and_no_figure_is_lost(
    tracebay, tmp_path, columns, name
):
    ranks = training_job.write_ranks(tmp_path / "ranks")
    runs = [starved_job(tmp_path / f"{work}.json", name, work) for work in (100, 500)]
    for command in ["summary", ranks], ["summary", runs[0]], ["diff", *runs]:
        shown = shown_by(tracebay, *command, columns=columns, env=PLAIN)
        # Warnings, and single words of a sentence, are left for the terminal to fold.
        lines = [
            line for line in shown.splitlines() if "warning:" not in line and len(line.split()) > 1
        ]
        assert max(map(cells, lines)) <= columns, shown
        figures = re.findall(r"[\d.]+%|[\d.]+(?= [mun]s)", tracebay.run(*command).stdout)
        assert figures and set(figures) <= set(re.findall(r"[\d.]+%?", shown))


def test_a_wide_terminal_shows_what_a_pipe_gets_unless_columns_says_less(tracebay, tmp_path):
    path = starved_job(tmp_path / "t.json", "long_name_" * 6)
    piped = tracebay.run("summary", path, env={"COLUMNS": 50}).stdout
    assert piped in shown_by(tracebay, "summary", path, columns=300, env=PLAIN)
    narrow = shown_by(tracebay, "summary", path, columns=300, env={**PLAIN, "COLUMNS": 50})
    assert narrow == shown_by(tracebay, "summary", path, columns=50, env=PLAIN)


def test_colour_is_for_terminals_that_want_it(tracebay, tmp_path):
    runs = [starved_job(tmp_path / f"{work}.json", "gemm", work) for work in (100, 500)]
    for command in ["summary", runs[0]], ["diff", *runs], ["plugins", "python"], ["--help"]:
        coloured = shown_by(tracebay, *command, env={"NO_COLOR": ""})
        assert STYLE.search(coloured)
        for env in PLAIN, {"TERM": "dumb"}:
            assert shown_by(tracebay, *command, env=env) == STYLE.sub("", coloured)
        assert "\x1b" not in tracebay.run(*command).stdout
    assert "\x1b[31mstep time" in shown_by(tracebay, "diff", *runs)
    assert "\x1b[32mstep time" in shown_by(tracebay, "diff", *reversed(runs))


def test_no_text_of_a_user_steers_the_terminal(tracebay, tmp_path):
    runs = [starved_job(tmp_path / f"{HOSTILE}{work}.json", HOSTILE, work) for work in (100, 500)]
    for command in (
        ["summary", runs[0]],
        ["summary", runs[0], "--format", "csv"],
        ["diff", *runs],
        ["summary", HOSTILE],
        ["summary", runs[0], "--format", HOSTILE],
        ["summary", runs[0], "--" + HOSTILE],
        ["stop", "job", HOSTILE],
        ["export", runs[0], "--per-rank", "-o", HOSTILE],
        ["record", "--", HOSTILE + "absent"],
        [HOSTILE],
    ):
        shown = shown_by(tracebay, *command, env=PLAIN)
        assert ESCAPED in shown and not steering(shown), command


def test_json_and_a_saved_csv_keep_such_text(tracebay, tmp_path):
    path = starved_job(tmp_path / "t.json", HOSTILE)
    assert HOSTILE in [row["name"] for row in csv_rows(tracebay, path)]
    for command, key in (["summary", path], "operators"), (["diff", path, path], "operators"):
        text = tracebay.run(*command, "--format", "json").stdout
        assert not steering(text)
        assert json.loads(text)[key][0]["name"] == HOSTILE
