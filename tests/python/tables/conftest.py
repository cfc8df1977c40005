"""Runs code beside the package, with a reader of Arrow streams or with the real engines."""

import json
import os
import textwrap

import pytest
from support.product import SOURCE


@pytest.fixture
def loading(python, source_package):
    """As `python`, with `rows(table)` and the rest of support/arrow_reader.py."""

    def run(code, **env):
        env["PYTHONPATH"] = os.pathsep.join(map(str, (source_package, SOURCE / "tests")))
        start = "import warnings\nfrom support.arrow_reader import *\n"
        return python(start + textwrap.dedent(code), env=env)

    return run


@pytest.fixture
def tables_of(loading):
    """The rows of each table of these inputs, by its name."""

    def read(*inputs, **options):
        return loading(f"""
            warnings.simplefilter("ignore", tracebay.TraceWarning)
            trace = tracebay.load(*{list(map(str, inputs))!r}, **{options!r})
            show({{name: rows(table) for name, table in trace.tables.items()}})
        """)[0]

    return read


@pytest.fixture
def engines(tracebay, peer, installed_package):
    """Runs a Python that has the wheel, pyarrow, pandas, Polars and DuckDB."""

    def run(*arguments, path=(), env=None, **options):
        folders = os.pathsep.join(map(str, (installed_package, *path)))
        env = {"PYTHONPATH": folders, **(env or {})}
        return tracebay.execute(peer("engines") / "bin/python", *arguments, env=env, **options)

    return run


@pytest.fixture
def with_engines(engines):
    """Runs code there, and gives what it passed to `show`."""

    def run(code):
        start = "import json, duckdb, tracebay\ndef show(value): print(json.dumps(value))\n"
        output = engines("-c", start + textwrap.dedent(code)).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run
