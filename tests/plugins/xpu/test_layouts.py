"""The plugin's record declarations against PTI's own."""

import os
from pathlib import Path

import pytest
from support import xpu
from support.product import SOURCE, built

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


def test_against_the_headers_of_every_package_that_has_them(tracebay, peer):
    """TRACEBAY_TEST_PTI_INCLUDE may list more include folders, such as those of oneAPI."""
    packaged = [peer(f"pti-{version}") / "include" for version in [*xpu.VERSIONS, "0.11.0"]]
    folders = [folder for folder in packaged if (folder / "pti/pti_view.h").exists()]
    assert folders
    listed = os.environ.get("TRACEBAY_TEST_PTI_INCLUDE", "").split(os.pathsep)
    for folder in folders + [Path(folder).resolve() for folder in listed if folder]:
        check = SOURCE / xpu.FOLDER / "layout_check.cpp"
        tracebay.execute("c++", "-std=c++20", "-fsyntax-only", "-I", SOURCE, "-I", folder, check)


@pytest.mark.parametrize("version", xpu.VERSIONS)
def test_against_the_sizes_that_each_library_steps_by(tracebay, peer, version):
    library = min((peer(f"pti-{version}") / "lib").glob("libpti_view.so.*"))
    program = built(f"{xpu.FOLDER}/record_sizes")
    output = tracebay.execute(program, library, env=xpu.real_pti(version)).stdout
    rows = [line.split() for line in output.splitlines()]
    assert len(rows) >= 7
    assert {view: ours for view, ours, _ in rows} == {view: theirs for view, _, theirs in rows}


def test_sysman_against_the_headers_of_level_zero(tracebay):
    check = SOURCE / xpu.FOLDER / "sysman_layout_check.cpp"
    tracebay.execute("c++", "-std=c++20", "-fsyntax-only", "-I", SOURCE, check)
