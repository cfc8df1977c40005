// A small model on the stand-in XRT, for programs in any language. Both return 0 for success.
#include "elf_builder.hpp"
#include "standin/xrt_api.hpp"

namespace {

xrt::run load_model() {
  const std::string bytes = aie_test::PlainElf().bytes();
  const xrt::hw_context context(xrt::device(0), xrt::uuid(), xrt::hw_context::access_mode::shared);
  const xrt::module code(xrt::elf(bytes.data(), bytes.size()));
  return xrt::run(xrt::ext::kernel(context, code, "DPU"));
}

int infer(xrt::run& run, int inferences) {
  int failures = 0;
  for (int count = 0; count < inferences; ++count) {
    run.start();
    failures += run.wait() != ERT_CMD_STATE_COMPLETED ? 1 : 0;
  }
  return failures;
}

}  // namespace

// Loads the model, runs it, and unloads it.
extern "C" int aie_workload(int inferences) {
  xrt::run run = load_model();
  return infer(run, inferences);
}

// Keeps the model from call to call, until the process exits.
extern "C" int aie_resident_workload(int inferences) {
  static xrt::run run = load_model();
  return infer(run, inferences);
}
