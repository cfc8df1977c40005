"""notices.py TOOLCHAIN: prints the licences of what the packages have compiled or linked in."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

CONDA_PACKAGES = {
    "Boost": "libboost-headers",
    "CLI11": "cli11",
    "fmt": "fmt",
    "libdeflate": "libdeflate",
    "libstdc++ and libgcc": "gcc_impl_linux-64",
    "nlohmann/json": "nlohmann_json",
    "OpenCL headers": "opencl-headers",
    "RapidJSON": "rapidjson",
    "spdlog": "spdlog",
    "xxHash": "xxhash",
    "zlib": "zlib",
    "zstd": "zstd-static",
}
PYPI_PACKAGES = {"CUDA headers": "nvidia_cuda_runtime", "CUPTI headers": "nvidia_cuda_cupti"}


def notice(title: str, paths: Iterable[Path]) -> str:
    texts = [path.read_text(errors="replace").strip() for path in sorted(paths) if path.is_file()]
    if not texts:
        sys.exit(f"error: the package of {title} has no licence file")
    return "\n\n".join([f"{'=' * 80}\n{title}\n{'=' * 80}", *texts])


def notices(toolchain: Path) -> Iterator[str]:
    records = [json.loads(path.read_text()) for path in toolchain.glob("conda-meta/*.json")]
    installed = {record["name"]: record for record in records}
    for library, package in CONDA_PACKAGES.items():
        record = installed[package]
        files = list(Path(record["extracted_package_dir"]).glob("info/licenses/**/*"))
        files += [
            toolchain / name for name in record["files"] if name.startswith("share/licenses/")
        ]
        yield notice(f"{library} {record['version']} ({record['license']})", files)
    for library, package in PYPI_PACKAGES.items():
        yield notice(library, toolchain.glob(f"nvidia/{package}-*.dist-info/**/L[Ii][Cc]*"))


if __name__ == "__main__":
    print("This build of Tracebay contains code of the libraries below.\n")
    print(*notices(Path(sys.argv[1])), sep="\n\n")
