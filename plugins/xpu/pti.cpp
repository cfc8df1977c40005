#include "pti.hpp"

#include <array>
#include <cstdlib>
#include <string_view>

#include "imports.hpp"
#include "search.hpp"

namespace tracebay::xpu {
namespace {

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
  std::uint32_t patch;
};

// Intel's builds link these, in this order, but have no search path of their own. pip installs
// them beside PTI, and oneAPI with its compiler.
void load_dependencies(const std::string& folder) {
  for (const char* name :
       {"libintlc.so.5", "libimf.so", "libsvml.so", "libirng.so", "libxptifw.so"}) {
    for (const char* place : {"/", "/../../../compiler/latest/lib/"}) {
      const std::string path = folder + place + name;
      if (!sdk::mapped_path(name) && exists(path)) {
        // If this fails, so does PTI, whose error names the library.
        dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
      }
    }
  }
  const auto is_loaded = [](const char* name) { return dlopen(name, RTLD_LAZY | RTLD_NOLOAD); };
  if (is_loaded("libxptifw.so") == nullptr && is_loaded("libxptifw.so.1") != nullptr) {
    dlopen(own_file("xptifw_alias.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
}

const std::string* core_beside_front = nullptr;

// From 0.11 to 0.17 the front asks for its core by a bare name, which the core does not carry. That
// fails unless their folder is on the dynamic linker's path.
void* open_for_front(const char* name, int flags) {
  const bool is_core = name != nullptr && std::string_view(name) == "libpti.so";
  return dlopen(is_core ? core_beside_front->c_str() : name, flags);
}

sdk::VendorLibrary open_front(const std::string& path) {
  load_dependencies(folder_of(path));
  // PTI makes itself the subscriber. The hook, or another tool, must stay so for child processes.
  const std::string subscribers = sdk::environment("XPTI_SUBSCRIBERS");
  const auto library = sdk::VendorLibrary::open(std::array{path});
  if (!subscribers.empty() && subscribers != sdk::environment("XPTI_SUBSCRIBERS")) {
    setenv("XPTI_SUBSCRIBERS", subscribers.c_str(), 1);
  }
  return library;
}

}  // namespace

Pti::Pti(const std::string& path) : library_(open_front(path)) {
  auto* read_version = library_.find<Version()>("ptiVersion");
  if (read_version == nullptr) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     path + " has no ptiVersion: PTI 0.10 or later is needed");
  }
  const auto [major, minor, patch] = read_version();
  version_ = std::to_string(major) + '.' + std::to_string(minor) + '.' + std::to_string(patch);
  number_ = version_number(major, minor, patch);
  dialect_ = find_dialect(major, minor);
}

void Pti::require_supported() const {
  if (dialect_ == nullptr) {
    const bool old = number_ < dialects.front().since;
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     "PTI " + version_ +
                         (old ? " is too old" : " is a major version whose records are unknown") +
                         "; this plugin works with 0.10 to 1.x");
  }
}

void Pti::load_core() {
  require_supported();
  bind();
  // The front library loads the core at its first call, and hides why that failed.
  std::string cause = "run with PTILOG_LEVEL=debug to see why";
  if (dlopen(core_path().c_str(), RTLD_NOW) == nullptr) {
    cause = dlerror();
  } else if (core_beside_front == nullptr) {
    core_beside_front = new std::string(core_path());
    cause =
        redirect_import(path(), "dlopen", reinterpret_cast<void*>(&open_for_front)).value_or(cause);
  }
  if (std::string_view(memory_name_(1)) == "INVALID") {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     "PTI " + version_ + " cannot load its core library: " + cause);
  }
}

std::string Pti::core_path() const { return folder_of(path()) + '/' + dialect_->core; }

void Pti::bind() {
  library_.require(set_callbacks, "ptiViewSetCallbacks");
  library_.require(set_clock, "ptiViewSetTimestampCallback");
  library_.require(enable, "ptiViewEnable");
  library_.require(disable, "ptiViewDisable");
  library_.require(flush, "ptiFlushAllViews");
  library_.require(can_start_late, "ptiViewGPULocalAvailable");
  library_.require(push, "ptiViewPushExternalCorrelationId");
  library_.require(pop, "ptiViewPopExternalCorrelationId");
  library_.require(next_record, "ptiViewGetNextRecord");
  library_.require(memory_name_, "ptiViewMemoryTypeToString");
  if (dialect_->calls != Calls::fixed_and_named) {
    library_.require(call_name, "ptiViewGetApiIdName");
    library_.require(enable_runtime_call, "ptiViewEnableRuntimeApi");
    library_.require(enable_driver_call, "ptiViewEnableDriverApi");
  }
  if (dialect_->calls == Calls::by_class) {
    library_.require(enable_runtime_class, "ptiViewEnableRuntimeApiClass");
    library_.require(enable_driver_class, "ptiViewEnableDriverApiClass");
  }
}

std::string Pti::explain(Result result) const {
  auto* describe = library_.find<const char*(Result)>("ptiResultTypeToString");
  const char* name = describe != nullptr ? describe(result) : nullptr;
  std::string text = name != nullptr ? name : "error " + std::to_string(result);
  if (result == tracing_layer_off) {
    text += "; this Level Zero loader needs ZE_ENABLE_TRACING_LAYER=1 before it starts";
  }
  return text;
}

}  // namespace tracebay::xpu
