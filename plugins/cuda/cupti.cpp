#include "cupti.hpp"

#include <tracebay/sdk/vendor_library.hpp>
#include <utility>
#include <vector>

#include "driver.hpp"

namespace tracebay::cuda {
namespace {

// The endings of its file name, the newest first, with the driver that each needs.
constexpr auto editions =
    std::to_array<std::pair<const char*, int>>({{"13", 13}, {"12", 12}, {"11.8", 11}});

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
  if (driver_major < editions.back().second) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "the NVIDIA driver is older than CUDA 11");
  }
  std::vector<std::string> candidates;
  for (const std::string& folder : folders()) {
    for (const auto& [ending, major] : editions) {
      if (major <= driver_major) {
        candidates.push_back(folder + "libcupti.so." + ending);
      }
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

SharingCalls sharing_calls_of(const sdk::VendorLibrary& library) {
  SharingCalls calls{};
  library.require(calls.subscribe, "cuptiSubscribe_v2");
  library.require(calls.enable, "cuptiActivityEnable_v2");
  library.require(calls.enable_and_dump, "cuptiActivityEnableAndDump_v2");
  library.require(calls.disable, "cuptiActivityDisable_v2");
  library.require(calls.get_attribute, "cuptiActivityGetAttribute_v2");
  library.require(calls.set_attribute, "cuptiActivitySetAttribute_v2");
  library.require(calls.set_buffer_callbacks, "cuptiActivityRegisterCallbacks_v2");
  library.require(calls.next_record, "cuptiActivityGetNextRecord_v2");
  library.require(calls.dropped_records, "cuptiActivityGetNumDroppedRecords_v2");
  library.require(calls.push_external_id, "cuptiActivityPushExternalCorrelationId_v2");
  library.require(calls.pop_external_id, "cuptiActivityPopExternalCorrelationId_v2");
  library.require(calls.timestamp, "cuptiGetTimestamp_v2");
  return calls;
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
  if (cupti.version >= release::cuda_13_3) {
    cupti.sharing = sharing_calls_of(library);
  }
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
