"""Compiles the peers' programs."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from harness import BUILT, PEERS, SOURCE, progress, run_measured

HERE = Path(__file__).resolve().parent


def _compile(name: str, peer_file: Path, flags: Sequence[object]) -> Path:
    program = BUILT / name
    inputs = [peer_file, Path(__file__), *HERE.glob("*.[ch]*")]
    if not program.exists() or program.stat().st_mtime < max(p.stat().st_mtime for p in inputs):
        progress(f"Compiling {name}")
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        common = ["-std=c++20", "-O2", "-pthread", "-I", SOURCE, "-I", SOURCE / "plugins/sdk"]
        run_measured([*compiler, *common, HERE / f"{name}.cpp", "-o", program, *flags])
    return program


def kineto_program() -> tuple[Path, str]:
    """The program, and the version of the PyTorch whose Kineto it uses."""
    peer = PEERS / "torch-newest"
    torch = next(peer.glob("lib/python3.*/site-packages/torch"))
    version = next(torch.parent.glob("torch-*-info")).name.split("-")[1].removesuffix(".dist")
    flags = [
        *(
            "-DFMT_HEADER_ONLY",
            "-isystem",
            torch / "include/kineto",
            "-idirafter",
            peer / "include",
        ),
        # PyTorch needs its own, newer C++ runtime.
        *(f"-L{peer}/lib", f"-Wl,-rpath,{peer}/lib", "-Wl,--allow-shlib-undefined", "-ltorch_cpu"),
    ]
    return _compile("kineto_kernels", peer / ".installed", flags), version


def lttng_program() -> Path:
    flags = run_measured(["pkg-config", "--cflags", "--libs", "lttng-ust"]).stdout
    return _compile("lttng_ranges", HERE, shlex.split(flags))
