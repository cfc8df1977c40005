#include "library.hpp"

#include <unistd.h>

#include <algorithm>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

#include "layout.hpp"
#include "loader_path.hpp"
#include "runtime.hpp"

namespace tracebay::aiu {
namespace {

constexpr const char* file_name = "libaiupti.so";

std::vector<std::string> candidates() {
  std::vector<std::string> paths;
  const auto add_root = [&](const std::string& root) {
    if (!root.empty()) {
      paths.push_back(root + "/lib/" + file_name);
      paths.push_back(root + "/lib64/" + file_name);
    }
  };
  for (const char* variable : {"LIBAIUPTI_INSTALL_DIR", "RUNTIME_FULL_INSTALL_DIR", "SENDNN_DIR"}) {
    add_root(sdk::environment(variable));
  }
  if (const auto runtime = runtime_path()) {
    paths.push_back(runtime->substr(0, runtime->rfind('/') + 1) + file_name);
  }
  add_root("/opt/ibm/spyre/runtime");
  paths.emplace_back(file_name);
  return paths;
}

bool is_present(const std::string& candidate) {
  return candidate == file_name ? loader_would_find(file_name)
                                : access(candidate.c_str(), R_OK) == 0;
}

}  // namespace

bool library_is_mapped() { return sdk::find_mapped(file_name) != nullptr; }

std::optional<std::string> locate_library() {
  if (auto path = sdk::mapped_path(file_name)) {
    return path;
  }
  const std::vector<std::string> paths = candidates();
  const auto found = std::ranges::find_if(paths, is_present);
  return found != paths.end() ? std::optional(*found) : std::nullopt;
}

std::string why_not_located() {
  std::string text = "libaiupti.so was not found; tried ";
  for (const std::string& candidate : candidates()) {
    text += candidate != file_name ? candidate + ", " : "and the loader's search path";
  }
  return text + ". Set LIBAIUPTI_INSTALL_DIR if it is elsewhere";
}

Library open_library() {
  auto vendor = sdk::VendorLibrary::mapped(file_name);
  if (!vendor) {
    // Global, as IBM's own clients open it: the runtime may look its symbols up.
    vendor = sdk::VendorLibrary::open(candidates(), RTLD_GLOBAL);
  }
  if (const char* symbol = layout::required_symbol()) {
    void (*marker)() = nullptr;
    vendor->require(marker, symbol);
  }
  Library library{.path = vendor->path()};
  vendor->require(library.register_callbacks,
                  "_Z31aiuptiActivityRegisterCallbacksPFvPPhPmS1_EPFvS_mmE");
  vendor->require(library.enable, "_Z20aiuptiActivityEnable19AIUpti_ActivityKind");
  vendor->require(library.disable, "_Z21aiuptiActivityDisable19AIUpti_ActivityKind");
  vendor->require(library.flush_all, "_Z24aiuptiFlushAllActivitiesv");
  vendor->require(library.next_record, "_Z27aiuptiActivityGetNextRecordPhmPP15AIUpti_Activity");
  vendor->require(library.dropped_records, "_Z34aiuptiActivityGetNumDroppedRecordsPm");
  return library;
}

void check(int result, const std::string& call) {
  if (result != 0) {
    throw sdk::Error(TRACEBAY_FAILED, call + " failed with code " + std::to_string(result));
  }
}

}  // namespace tracebay::aiu
