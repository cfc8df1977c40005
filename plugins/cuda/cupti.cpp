#include "cupti.hpp"

#include <algorithm>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

#include "driver.hpp"

namespace tracebay::cuda {
namespace {

constexpr int oldest_major = 12;
constexpr int newest_major = 13;

// "" stands for the system's search path.
std::vector<std::string> folders() {
  std::vector<std::string> all{""};
  if (const auto runtime = sdk::mapped_path("libcudart")) {
    const std::string folder = runtime->substr(0, runtime->rfind('/') + 1);
    all.insert(all.begin(), {folder, folder + "../../cuda_cupti/lib/"});
  }
  for (const std::string& root : {sdk::environment("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (!root.empty()) {
      all.insert(all.end(), {root + "/extras/CUPTI/lib64/", root + "/lib64/"});
    }
  }
  return all;
}

// A CUPTI that is newer than the driver does not work.
sdk::VendorLibrary open_library() {
  if (const auto mapped = sdk::VendorLibrary::mapped("libcupti")) {
    return *mapped;
  }
  const int driver_major = driver::major_version();
  if (driver_major < oldest_major) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "the NVIDIA driver is older than CUDA 12");
  }
  std::vector<std::string> candidates;
  for (const std::string& folder : folders()) {
    for (int major = std::min(driver_major, newest_major); major >= oldest_major; --major) {
      candidates.push_back(folder + "libcupti.so." + std::to_string(major));
    }
  }
  try {
    return sdk::VendorLibrary::open(candidates);
  } catch (const sdk::Error& error) {
    throw sdk::Error(
        TRACEBAY_UNAVAILABLE,
        std::string("CUPTI was not found; add its folder to LD_LIBRARY_PATH, or set CUDA_HOME: ") +
            error.what());
  }
}

template <typename Function>
void find(const sdk::VendorLibrary& library, Function*& function, const char* symbol) {
  function = library.find<Function>(symbol);
}

}  // namespace

Cupti Cupti::open() {
  const sdk::VendorLibrary library = open_library();
  Cupti cupti;
  decltype(cuptiGetVersion)* get_version = nullptr;
  library.require(get_version, "cuptiGetVersion");
  get_version(&cupti.version);
  cupti.description = library.path() + " (API version " + std::to_string(cupti.version) + ")";
  // Between these releases, each record that we read has only grown at its end.
  if (cupti.version < release::cuda_11_8 || cupti.version >= release::cuda_14_0) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "cannot read the records of " + cupti.description +
                                               "; those of CUDA 11.8 to 13 are known");
  }
  library.require(cupti.result_string, "cuptiGetResultString");
  library.require(cupti.callback_name, "cuptiGetCallbackName");
  library.require(cupti.subscribe, "cuptiSubscribe");
  library.require(cupti.unsubscribe, "cuptiUnsubscribe");
  library.require(cupti.enable_callback, "cuptiEnableCallback");
  library.require(cupti.finalize, "cuptiFinalize");
  library.require(cupti.set_thread_id_type, "cuptiSetThreadIdType");
  library.require(cupti.set_attribute, "cuptiActivitySetAttribute");
  library.require(cupti.set_clock, "cuptiActivityRegisterTimestampCallback");
  library.require(cupti.set_buffer_callbacks, "cuptiActivityRegisterCallbacks");
  library.require(cupti.enable, "cuptiActivityEnable");
  library.require(cupti.enable_and_dump, "cuptiActivityEnableAndDump");
  library.require(cupti.disable, "cuptiActivityDisable");
  library.require(cupti.flush_all, "cuptiActivityFlushAll");
  library.require(cupti.set_flush_period, "cuptiActivityFlushPeriod");
  library.require(cupti.next_record, "cuptiActivityGetNextRecord");
  library.require(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords");
  library.require(cupti.push_external_id, "cuptiActivityPushExternalCorrelationId");
  library.require(cupti.pop_external_id, "cuptiActivityPopExternalCorrelationId");
  library.require(cupti.graph_node_id, "cuptiGetGraphNodeId");
  library.require(cupti.stream_id, "cuptiGetStreamIdEx");
  find(library, cupti.enable_all_sync_records, "cuptiActivityEnableAllSyncRecords");
  find(library, cupti.enable_event_times, "cuptiActivityEnableCudaEventDeviceTimestamps");
  return cupti;
}

void Cupti::check(CUptiResult result, const char* action) const {
  if (result != CUPTI_SUCCESS) {
    const char* name = nullptr;
    result_string(result, &name);
    throw sdk::Error(TRACEBAY_FAILED, description + " could not " + action + ": " +
                                          (name != nullptr ? name : std::to_string(result)));
  }
}

}  // namespace tracebay::cuda
