// What the files that are opened together have in common, so that a thousand ranks cost one
// descriptor and one copy of each name.
#pragma once

#include <memory>

#include "core/trace/timeline/file_io.hpp"
#include "core/trace/timeline/kernel_kinds.hpp"
#include "core/trace/timeline/symbols.hpp"

namespace tracebay::timeline {

struct SharedStorage {
  std::shared_ptr<Symbols> symbols = std::make_shared<Symbols>();
  std::shared_ptr<SpillFile> spill = std::make_shared<SpillFile>();
  std::shared_ptr<const KernelKinds> kernel_kinds = std::make_shared<KernelKinds>();
};

}  // namespace tracebay::timeline
