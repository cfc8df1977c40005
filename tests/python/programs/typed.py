"""Checked by mypy against the installed package. Each `ignore` fails if it has no error to hide."""

import tracebay


@tracebay.range("double")
def double(number: int) -> int:
    return 2 * number


with tracebay.profile(schedule=tracebay.Schedule(active=1)) as profile:
    double("two")  # type: ignore[arg-type]
name: int = profile.activities()[0].name  # type: ignore[assignment]
records: str = tracebay.load("capture").device_work  # type: ignore[assignment]
