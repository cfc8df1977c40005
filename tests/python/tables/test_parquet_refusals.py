"""What `tracebay export -o x.parquet` refuses, before it needs pyarrow."""

import sys

import pytest
from support import training_job

pytestmark = pytest.mark.unsanitized


@pytest.fixture
def refusal(tracebay):
    """Gives the error, and checks that nothing has changed."""
    training_job.write_ranks(tracebay.folder / "job")

    def run(*arguments, status=1, **env):
        before = sorted(tracebay.folder.rglob("*"))
        env = {"TRACEBAY_PYTHON": sys.executable, **env}
        result = tracebay.run(*arguments, env=env, check=status)
        assert sorted(tracebay.folder.rglob("*")) == before
        assert "Traceback" not in result.stderr
        return result.stderr

    return run


def test_without_pyarrow_it_says_what_to_install(tracebay, refusal):
    tracebay.execute(sys.executable, "-m", "venv", "--without-pip", "bare")
    python = tracebay.folder / "bare/bin/python"
    (tracebay.folder / "pyarrow.py").write_text("raise SystemExit('the working directory')")
    error = refusal("export", "job", "-o", "x.parquet", TRACEBAY_PYTHON=python)
    assert f"{python} -m pip install --upgrade pyarrow" in error


def test_without_python_it_says_what_to_install(refusal):
    error = refusal("export", "job", "-o", "X.Parquet/", TRACEBAY_PYTHON=None, PATH="/absent")
    assert "python3 does not run" in error and "pip install pyarrow" in error


@pytest.mark.parametrize("file", ["x.parquet", "x.parquet/notes.txt", "x.parquet/calls/my.parquet"])
def test_it_replaces_no_file_of_the_users(tracebay, refusal, file):
    (tracebay.folder / file).parent.mkdir(parents=True, exist_ok=True)
    (tracebay.folder / file).write_text("mine")
    assert "choose another name" in refusal("export", "job", "-o", "x.parquet")


def test_flags_that_make_no_sense(refusal):
    export = ("export", "job", "-o", "x.parquet")
    assert "--for writes JSON" in refusal(*export, "--for", "hta", status=2)
    assert "--steps takes" in refusal(*export, "--steps", "first", status=2)


def test_record_refuses_before_the_program_runs(refusal):
    error = refusal("record", "-o", "x.parquet", "--", "touch", "ran", status=2)
    assert "tracebay export CAPTURE -o x.parquet" in error


def test_a_snapshot_makes_no_capture_under_that_name(tracebay, tmp_path):
    assert "no Parquet" in tracebay.run("snapshot", "job", "-o", "x.parquet", check=2).stderr
    assert not (tmp_path / "x.parquet").exists()


def test_a_name_cannot_steer_the_terminal(tracebay, refusal):
    name = "a\x1b[2J\u202ez.parquet"
    (tracebay.folder / name).write_text("mine")
    assert r"error: a\x1b[2J\u202ez.parquet exists" in refusal("export", "job", "-o", name)
