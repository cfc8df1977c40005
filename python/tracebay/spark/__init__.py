"""Converts a job's captures on Spark's executors, and sums the whole job up.

tracebay.spark.convert(spark, ["/data/job.capture"], "/data/job.parquet")
tracebay.spark.summarise(spark, "/data/job.parquet")["activities"].show()
"""

from ._convert import convert
from ._summary import summarise

__all__ = ["convert", "summarise"]
