"""Pauses, resumes and saves whatever records in this process."""

from ._library import check, library
from ._session import PathLike, encode_path


def pause() -> None:
    """Records nothing more, once the work that was launched has finished."""
    check(library.tracebay_pause())


def resume() -> None:
    """Records again."""
    check(library.tracebay_resume())


def snapshot(path: PathLike) -> None:
    """Saves what is kept so far: as a .json, .json.gz or .pftrace, or else as a capture folder."""
    check(library.tracebay_snapshot(encode_path(path)))
