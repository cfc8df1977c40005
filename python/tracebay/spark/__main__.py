"""The Spark job: `python -m tracebay.spark`, or this file for spark-submit."""

import argparse
import os
import sys

from pyspark.sql import SparkSession

from tracebay import Error
from tracebay._tables.messages import say
from tracebay._tables.output import SUMMARY_FOLDER
from tracebay.spark._convert import converted
from tracebay.spark._summary import summarise


def warn(text: str) -> None:
    say(f"warning: {text}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tracebay.spark",
        description="Convert a job's captures on Spark's executors, and sum the job up.",
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="As for tracebay export")
    parser.add_argument("-o", "--output", required=True, help="The folder of tables to write")
    parser.add_argument("--master", help="Spark's master; by default that of its configuration")
    options = parser.parse_args()

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.appName("tracebay")
    with (builder.master(options.master) if options.master else builder).getOrCreate() as spark:
        try:
            with converted(spark, options.inputs, options.output, warn) as folder:
                for name, figures in summarise(spark, folder).items():
                    path = folder / SUMMARY_FOLDER / name
                    figures.write.parquet(f"file://{path}", compression="zstd")
        except (Error, OSError) as error:
            say(f"error: {error}")
            sys.exit(1)


if __name__ == "__main__":
    main()
