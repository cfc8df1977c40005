"""Messages on stderr, for the commands that are written in Python."""

import re
import sys

# The characters that `printable` in core/support/text.cpp escapes, and in the same way.
_STEERING = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code <= 0xFF else f"\\u{code:04x}"


def say(text: str) -> None:
    print(f"tracebay: {_STEERING.sub(_escape, text)}", file=sys.stderr, flush=True)
