"""What scripts/package has built, far from the checkout. scripts/test-packages runs these."""

import gzip
import re
import sys
import zipfile

import pytest
from support.main_job import run_main_job, use_python_package
from support.product import SOURCE

PLATFORM = "manylinux_2_28_x86_64"
SYSROOT = "x86_64-conda-linux-gnu/sysroot"


def newest(pattern):
    return max(SOURCE.glob(f"dist/tracebay-*-{pattern}"), key=lambda path: path.stat().st_mtime)


@pytest.fixture
def wheel():
    return newest(f"py3-none-{PLATFORM}.whl")


@pytest.fixture
def prefix(tracebay):
    folder = tracebay.folder / "any where"
    folder.mkdir()
    tracebay.execute("tar", "-xf", newest(f"{PLATFORM}.tar.gz"), "--strip-components=1", cwd=folder)
    return folder


def install(tracebay, python, wheel):
    tracebay.execute(python, "-m", "venv", "venv")
    tracebay.execute("venv/bin/pip", "install", "--no-index", wheel)
    return tracebay.folder / "venv"


@pytest.fixture
def old_system(tracebay, peer):
    """Starts a command in a root that has only glibc 2.28 and conda-forge's programs."""
    programs, system = peer("old-system"), peer("old-glibc") / SYSROOT
    mounts = ["--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp"]
    for name in "lib64", "usr":
        mounts += ["--ro-bind", system / name, f"/{name}"]
    for folder in programs, tracebay.folder:
        mounts += ["--bind", folder, folder]
    mounts += ["--symlink", programs / "bin", "/bin"]
    variables = ["--setenv", "PATH", "/bin", "--setenv", "HOME", "/tmp"]
    under = [programs / "bin/bwrap", *mounts, *variables]
    asks = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert tracebay.execute(*under, "python", "-c", asks).stdout == "glibc 2.28\n"
    return under


@pytest.mark.parametrize("version", ["3.10", "3.14"])
def test_the_wheel_serves_each_python(tracebay, peer, wheel, version):
    venv = install(tracebay, peer(f"python-{version}") / "bin/python", wheel)
    run_main_job(tracebay, venv / "bin/tracebay")
    use_python_package(tracebay, venv / "bin/python")
    assert (venv / "share/man/man1/tracebay.1").is_file()


def test_the_wheel_on_glibc_2_28(tracebay, peer, wheel, old_system):
    venv = install(tracebay, peer("old-system") / "bin/python", wheel)
    run_main_job(tracebay, venv / "bin/tracebay", old_system)
    use_python_package(tracebay, venv / "bin/python", old_system)


def test_the_tarball_runs_from_anywhere(tracebay, prefix):
    run_main_job(tracebay, prefix / "bin/tracebay")


def test_the_tarball_on_glibc_2_28(tracebay, prefix, old_system):
    run_main_job(tracebay, prefix / "bin/tracebay", old_system)


@pytest.mark.parametrize("package", ["wheel", "tarball"])
def test_cmake_builds_the_examples_on_it(tracebay, package, wheel, prefix):
    if package == "wheel":
        (prefix,) = install(tracebay, sys.executable, wheel).glob("lib/*/site-packages/tracebay")
    tracebay.execute(
        "cmake", "-GNinja", "-Bout", f"-DCMAKE_PREFIX_PATH={prefix}", SOURCE / "examples"
    )
    tracebay.execute("ninja", "-C", "out")
    tracebay.execute("out/embed")
    assert "forward" in (tracebay.folder / "trace.json").read_text()
    tracebay.execute(prefix / "bin/tracebay", "check-plugin", "out/rusage.so")


def test_both_hold_the_same_binaries_and_notices(wheel, prefix):
    archive = zipfile.ZipFile(wheel)
    for path in [prefix / "bin/tracebay", *prefix.rglob("lib/**/*.so*")]:
        if not path.is_symlink():
            assert archive.read(f"tracebay/{path.relative_to(prefix)}") == path.read_bytes(), path
    notices = (prefix / "share/doc/tracebay/THIRD_PARTY_NOTICES").read_bytes()
    assert [archive.read(name) for name in archive.namelist() if name.endswith("NOTICES")] == [
        notices
    ]
    linked = re.findall(
        r"^  '(?:lib)?(\w+)': \[", (SOURCE / "third_party/meson.build").read_text(), re.M
    )
    titles = " ".join(re.findall(r"=\n(.*)\n=", notices.decode())).lower().replace("/", "_")
    assert len(linked) >= 10 and [name for name in linked if name.lower() not in titles] == []
    assert b"GCC RUNTIME LIBRARY EXCEPTION" in notices


def test_its_newer_zlib_reports_a_file_that_is_cut_short(tracebay, prefix):
    (tracebay.folder / "cut.json.gz").write_bytes(gzip.compress(b'{"traceEvents": []}')[:-1])
    result = tracebay.execute(prefix / "bin/tracebay", "summary", "cut.json.gz", check=1)
    assert "cut short in its gzip data" in result.stderr


def test_no_binary_leads_back_to_the_machine_that_built_it(tracebay, prefix):
    for path in [prefix / "bin/tracebay", *prefix.rglob("lib/**/*.so*")]:
        assert not re.search(r"RPATH|RUNPATH", tracebay.execute("objdump", "-p", path).stdout), path


def test_the_aie_backend_links_with_the_oldest_cpp_runtime(tracebay, peer, prefix):
    backend = prefix / "lib/tracebay/plugins/aie/backend.so"
    env = {"LD_LIBRARY_PATH": peer("old-libstdcxx") / "lib"}
    result = tracebay.execute("ldd", "-r", backend, env=env)
    assert "old-libstdcxx" in result.stdout
    assert not re.search("undefined|not found", result.stdout + result.stderr)
