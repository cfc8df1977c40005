"""What was built against a released ABI works with this one."""

import re
import shutil
from pathlib import Path

import pytest
from compat.expected import check_framework_trace
from support.product import LIBRARY, PREFIX, Trace

pytestmark = pytest.mark.unsanitized

HERE = Path(__file__).parent
RELEASED = HERE / "abi-1.0"
CURRENT = PREFIX / "include"


def build_plugin(tracebay, headers, output):
    (tracebay.folder / output).parent.mkdir(exist_ok=True)
    flags = ("-std=c99", "-g", "-shared", "-fPIC", "-fvisibility=hidden", f"-I{headers}")
    tracebay.execute("cc", *flags, RELEASED / "plugin.c", "-o", output)
    return output


def build_both(tracebay, headers):
    build_plugin(tracebay, headers, "plugins/frozen.so")
    link = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-ltracebay")
    source = RELEASED / "framework.c"
    tracebay.execute("cc", "-std=c99", f"-I{headers}", source, "-o", "framework", *link)
    return {"TRACEBAY_PLUGIN_PATH": "plugins"}


@pytest.mark.parametrize("headers", [RELEASED, CURRENT], ids=["binary", "source"])
def test_a_released_plugin_and_framework_still_work(tracebay, headers):
    result = tracebay.execute("./framework", env=build_both(tracebay, headers))
    assert result.stdout.splitlines() == [
        "backend 1.0 none 1",
        "activity frozen kernel 2 5 40 Queue Glacier bytes=64",
        "counts 7 4 3 0",
        "frozen=unset",
    ]
    check_framework_trace(Trace(tracebay.folder / "trace.json"))


def test_they_still_work_under_record(tracebay):
    env = build_both(tracebay, RELEASED)
    config = {"frozen": {"size": 64}}
    recording = tracebay.record("./framework", backends="frozen", config=config, env=env)
    assert recording.stdout.endswith("frozen=yes\n")
    check_framework_trace(recording.export())


def constants(tracebay, headers, names):
    prints = "".join(f'printf("{name}=%lld\\n", (long long){name});' for name in names)
    source = "#include <stdio.h>\n#include <tracebay/plugin.h>\n" + f"int main() {{ {prints} }}"
    tracebay.execute("cc", "-xc", "-", f"-I{headers}", "-o", "constants", input=source)
    return tracebay.execute("./constants").stdout.splitlines()


def test_no_constant_has_changed(tracebay):
    text = "".join(header.read_text() for header in RELEASED.glob("tracebay/*.h"))
    names = re.findall(r"\b(TRACEBAY_\w+) = ", text)
    assert len(names) > 50
    assert constants(tracebay, CURRENT, names) == constants(tracebay, RELEASED, names)


GROWTH = re.compile(
    r"'struct tracebay_(?!record|field|arg|message)\w+( at [^']*)?' changed:\n"
    r" +type size changed from .*\n"
    r" +\d+ data member insertions?:\n"
    r"( +'.*', at offset .*\n)+"
)
# A plugin's own table grows with its struct, when it is compiled again.
LARGER_TABLE = re.compile(
    r"1 Changed variable:\s+\[C\] 'const tracebay_\w+_extension \w+' was changed at .*\n"
    r" +size of symbol changed from .*\n +type of variable changed:\n"
)


def breaks(tracebay, old, new):
    """What libabigail reports, besides additions and sized structs that grew at their end."""
    flags = ("--leaf-changes-only", "--no-added-syms", "--no-architecture", "--fail-no-debug-info")
    result = tracebay.execute(
        "abidiff", *flags, "--exported-interfaces-only", old, new, check=False
    )
    assert result.returncode & 3 == 0, result.stderr
    lines = LARGER_TABLE.sub("", GROWTH.sub("", result.stdout)).splitlines()
    return "\n".join(line for line in lines if line.strip() and "summary:" not in line)


@pytest.mark.slow
def test_libabigail_finds_no_break_in_the_library(tracebay, peer):
    peer("abigail")
    assert breaks(tracebay, RELEASED / "libtracebay.abi", LIBRARY) == ""

    with_one_more = (RELEASED / "libtracebay.abi").read_text().replace("_shutdown", "_removed")
    (tracebay.folder / "other.abi").write_text(with_one_more)
    assert "tracebay_removed" in breaks(tracebay, "other.abi", LIBRARY)


@pytest.mark.slow
def test_libabigail_finds_no_break_in_the_plugin_types(tracebay, peer):
    peer("abigail")
    released = build_plugin(tracebay, RELEASED, "released/frozen.so")

    def breaks_after(old, new):
        headers = shutil.copytree(CURRENT, tracebay.folder / "edited", dirs_exist_ok=True)
        header = headers / "tracebay/plugin.h"
        header.write_text(header.read_text().replace(old, new))
        return breaks(tracebay, released, build_plugin(tracebay, headers, "edited/frozen.so"))

    assert breaks_after("", "") == ""
    assert breaks_after("} tracebay_host;", "void (*later)(void); } tracebay_host;") == ""
    assert "offset changed" in breaks_after("  void (*log)(", "  int inserted;\n  void (*log)(")
    assert "later" in breaks_after("} tracebay_record;", "uint64_t later; } tracebay_record;")
