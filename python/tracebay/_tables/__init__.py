"""Reads a trace's tables, and writes them as Parquet.

The command runs a copy of this folder where there is no `tracebay` package, so nothing here
imports from outside it.
"""
