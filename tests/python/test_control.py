"""tracebay.pause, resume and snapshot."""

from support.product import Trace


def test_they_act_on_whatever_records_and_fail_without_it(python, tmp_path):
    shown = python("""
        import pathlib
        with tracebay.profile():
            for name, then in ("first", tracebay.pause), ("paused", tracebay.resume), ("last", int):
                with tracebay.range(name):
                    pass
                then()
            tracebay.snapshot(pathlib.Path("saved.json"))
        try:
            tracebay.pause()
        except tracebay.Error as error:
            show(str(error))
    """)
    assert shown == ["tracebay_pause: nothing is recording"]
    ranges = Trace(tmp_path / "saved.json").slices("user_annotation")
    assert [event["name"] for event in ranges] == ["first", "last"]
