"""Help, the man page, completion, suggestions and units."""

import re
import shlex

import pytest
from support import training_job
from support.kineto_files import summary
from support.product import PREFIX, SOURCE
from support.terminal import Terminal, shown_by

SHARE = PREFIX / "share"
SHELLS = {
    "bash": (["bash", "--norc"], f"source '{SHARE}/bash-completion/completions/tracebay.bash'"),
    "zsh": (
        ["zsh", "-f"],
        f"fpath+=('{SHARE}/zsh/site-functions'); autoload compinit; compinit -uD",
    ),
}


def helps(tracebay):
    listed = tracebay.run("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    names = re.findall(r"^  (\S+)", listed, re.MULTILINE)
    assert {"record", "check-plugin"} < set(names)
    return {name: tracebay.run(name, "--help").stdout for name in names}


def examples_in(text):
    return re.findall(r"^  (tracebay .*)", text, re.MULTILINE)


def test_each_command_has_examples_that_use_its_own_flags(tracebay):
    for name, text in helps(tracebay).items():
        assert examples_in(text)
        for line in examples_in(text):
            words = shlex.split(line.partition(" -- ")[0])
            assert words[1] == name
            flags = re.findall(r"-[\w-]+", " ".join(re.findall(r"^  (-\S+ \S*)", text, re.M)))
            assert {word for word in words if word.startswith("-")} <= set(flags)


def test_help_names_the_variables_of_the_manual_and_fits_the_terminal(tracebay):
    page = (SOURCE / "docs/configuration.md").read_text()
    documented = set(re.findall(r"^\| `([A-Z_]+)` \|", page, re.MULTILINE)) - {"TRACEBAY_OUTPUT"}
    assert set(re.findall(r"^  ([A-Z_]{6,}) ", tracebay.run("-h").stdout, re.M)) == documented
    shown = shown_by(tracebay, "help", "record", columns=50, env={"NO_COLOR": "1"})
    assert "TRACEBAY_BACKENDS" in shown
    assert all(len(line) <= 50 or examples_in(line) for line in shown.splitlines())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sumary run", "there is no command 'sumary'; did you mean 'summary'?"),
        ("reocrd -- ls", "did you mean 'record'?"),
        ("Diff a b", "did you mean 'diff'?"),
        ("sta job", "did you mean 'status' or 'start'?"),
        ("frobnicate", "see `tracebay --help`"),
        ("record --kep 60s -- ls", "record has no flag --kep; did you mean '--keep'?"),
        ("summary run --fromat=csv", "did you mean '--format'?"),
        ("report --ouptut x.html run", "did you mean '--output'?"),
        ("summary run --colour", "no flag --colour; see `tracebay summary --help`"),
        ("summary run --format xml", "--format: expected table, json or csv, not 'xml'"),
        ("report run", "--output is required"),
    ],
)
def test_a_slip_is_named(tracebay, line, message):
    assert message in tracebay.run(*line.split(), check=2).stderr


def test_every_time_takes_units(tracebay, tmp_path):
    path = training_job.write_ranks(tmp_path / "job", count=1)
    in_seconds = summary(tracebay, path, "--from", "0.0115", "--to", "+.02")
    assert in_seconds["duration_ns"] == 8_500_000
    assert summary(tracebay, path, "--from", "11500us", "--to", "20 MS") == in_seconds
    assert summary(tracebay, path, "--from", "", "--to", "") == summary(tracebay, path)
    recording = tracebay.record("true", flags=["--delay", "1m", "--duration", "500ms"])
    assert "within --delay and --duration" in recording.stderr


@pytest.mark.unsanitized
def test_the_man_page_has_every_flag_and_example(tracebay):
    result = tracebay.execute(
        "groff", "-man", "-ww", "-Tutf8", "-P-cbou", SHARE / "man/man1/tracebay.1"
    )
    assert result.stderr == ""
    for text in helps(tracebay).values():
        for words in examples_in(text) + re.findall(r"--[a-z-]+|TRACEBAY_\w+", text):
            assert words in result.stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_flags_choices_and_paths(tracebay, shell):
    (tracebay.folder / "my run.json").touch()
    command, set_up = SHELLS[shell]
    terminal = Terminal(command, tracebay.folder, env={"HISTFILE": "/dev/null"})
    terminal.type(set_up + '; tracebay() { printf "<%s>" "$@"; echo "done$?"; }; tracebay\n')
    terminal.read(until="done0")
    for typed, words in {
        "summ\t": "<summary>",
        "summary --form\tc\t": "<summary><--format><csv>",
        "diff --format=j\t": "<diff><--format=json>",
        "summary my\t": "<summary><my run.json>",
        "record --detail f\t--pau\t": "<record><--detail><full><--paused>",
        "record --config my\t": "<record><--config><my run.json>",
        "record -o run -- sha256s\tmy\t": "<record><-o><run><--><sha256sum><my run.json>",
    }.items():
        terminal.type(f"tracebay {typed}\n")
        # After a flag, zsh goes on with an equals sign.
        shown = terminal.read(until="done0")
        assert words.replace("=", "><") + "done0" in shown.replace("=", "><")
    terminal.type("exit\n")
    terminal.read()
