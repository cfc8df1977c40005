"""What decoding a kernel costs in the ROCm backend, beside the CUDA backend."""

import sys

from harness import BUILD, Results, expect, figure, machine, print_table, report_of

buffers, rounds = (10, 1) if "--quick" in sys.argv else (10_000, 7)
results = Results()
for _ in range(rounds):
    for backend in "rocm", "cuda":
        report = report_of([BUILD / f"bench/decoding/decode_{backend}", buffers])
        expect(f"the records of {backend}", report["emitted"], buffers * 1000)
        results.add(backend, report)

print(f"{machine()}\n")
times = [results[f"{backend} each"].show("ns") for backend in ("rocm", "cuda")]
ratio = f"{figure(results.ratio('rocm each', 'cuda each'))} times the cost"
print_table(["Work", "ROCm", "CUDA", "Ratio of medians"], [["Decoding a kernel", *times, ratio]])
