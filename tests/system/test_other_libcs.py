"""A child that cannot load Tracebay runs on untraced, with everything that `record` preloads."""

import pytest
from support import xpu

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

PLAIN = 'int puts(const char*); int main(void) { puts("ran"); }'
LOOKS_UP = """
    void* dlsym(void*, const char*);
    int main(void) { ((int (*)(const char*))dlsym(0, "puts"))("ran"); }
"""


def on_musl(tracebay, _root):
    tracebay.execute("musl-gcc", "child.c", "-o", "child")


def on_old_glibc(tracebay, root):
    start = [root / "usr/lib64" / name for name in ("Scrt1.o", "crti.o", "crtn.o")]
    libraries = [root / "lib64" / name for name in ("libc.so.6", "libdl.so.2")]
    loader = f"-Wl,-dynamic-linker,{root}/lib64/ld-linux-x86-64.so.2"
    search = f"-Wl,--as-needed,--disable-new-dtags,-rpath,{root}/lib64"
    link = (*start, loader, search, *libraries, root / "usr/lib64/libc_nonshared.a")
    tracebay.execute("cc", "-nostdlib", "child.c", *link, "-o", "child")


@pytest.mark.parametrize("source", [PLAIN, LOOKS_UP], ids=["plain", "dlsym"])
@pytest.mark.parametrize(
    ("build", "reason"),
    [(on_musl, "its libc is not glibc"), (on_old_glibc, "its glibc is too old")],
)
def test_it_runs_on_with_one_notice(tracebay, peer, source, build, reason):
    (tracebay.folder / "child.c").write_text(source)
    build(tracebay, peer("old-glibc") / "x86_64-conda-linux-gnu/sysroot")
    script = 'echo "$LD_PRELOAD"; ./child && ./child && ./child'
    recording = tracebay.record("sh", "-c", script, env=xpu.mock_pti(), flags=["--strict"])

    preloaded, *output = recording.stdout.splitlines()
    assert all(name in preloaded for name in ("preload.so", "aie.so", "libpti_tracebay_hook.so"))
    assert output == ["ran"] * 3
    lines = recording.stderr.splitlines()
    assert all(line.startswith("tracebay: ") for line in lines)
    assert [line for line in lines if "untraced" in line] == [
        f"tracebay: warning: child ran untraced, as did any like it: {reason}"
    ]
