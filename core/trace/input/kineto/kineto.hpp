// Kineto's JSON traces, and Tracebay's own exports, as timelines.
#pragma once

#include <memory>
#include <string>

#include "core/support/error.hpp"
#include "core/trace/timeline/shared_storage.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::import {

// JSON that has no trace events, or none before it passes a limit.
class NotATrace : public Error {
public:
  using Error::Error;
};

struct ImportedFile {
  std::unique_ptr<timeline::Timeline> timeline;
  std::uint64_t fingerprint;  // Of its unpacked bytes.
};

// Parses the whole file once, so it may be a pipe. For `figures_only` see InputOptions.
ImportedFile import_json(const std::string& path, bool figures_only,
                         const timeline::SharedStorage& storage);

}  // namespace tracebay::import
