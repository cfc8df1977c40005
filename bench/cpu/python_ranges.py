"""Reports what `with tracebay.range` costs while recording, beside a `with` that does nothing."""

import sys
import timeit

import tracebay


class Nothing:
    def __init__(self, name: str, /, **args: object) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


count = int(sys.argv[1])
with tracebay.profile(backends="none") as profile:
    for key, manager in ("each", tracebay.range), ("floor", Nothing):
        seconds = timeit.timeit(
            "with span('layer', index=3): pass", number=count, globals={"span": manager}
        )
        print(key, seconds / count)
print("found", profile.counts()[0].written)
