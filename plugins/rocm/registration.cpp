#include "registration.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <optional>
#include <string_view>
#include <vector>

#include "client.hpp"
#include "hook/hook.h"
#include "obstacle.hpp"
#include "rocprofiler.hpp"
#include "roctx.hpp"

namespace tracebay::rocm::registration {
namespace {

constexpr const char* register_prefix = "librocprofiler-register.so";
constexpr const char* hip_prefix = "libamdhip64.so";
constexpr const char* usual_root = "/opt/rocm";

constinit std::atomic<const std::string*> own_path{nullptr};
constinit std::atomic<bool> has_offered{false};
constinit std::atomic<bool> was_late{false};

bool exists(const char* path) { return access(path, F_OK) == 0; }

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

std::string hook_path(const std::string& plugin_path) {
  std::string path = folder_of(plugin_path) + "rocm/hook.so";
  if (!exists(path.c_str())) {
    throw sdk::Error(TRACEBAY_FAILED, "the plugin is not completely installed: it lacks " + path);
  }
  return path;
}

// An empty folder stands for the loader's own search.
sdk::VendorLibrary open_sdk(const std::vector<std::string>& folders) {
  if (const auto mapped = sdk::VendorLibrary::mapped(sdk_prefix)) {
    return *mapped;
  }
  std::vector<std::string> candidates;
  for (const std::string& folder : folders) {
    candidates.push_back(folder + sdk_prefix + ".1");
    candidates.push_back(folder + sdk_prefix);
  }
  try {
    return sdk::VendorLibrary::open(candidates);
  } catch (const sdk::Error& error) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, std::string("no rocprofiler-sdk: ") + error.what());
  }
}

void make_global(const std::string& path) {
  sdk::VendorLibrary::open(std::array{path}, RTLD_GLOBAL | RTLD_NOLOAD);
}

struct Registered {
  bool any = false;
  bool hsa = false;
};

Registered list_registered(const sdk::VendorLibrary& registry) {
  struct Entry {
    std::size_t size;
    const char* runtime;
  };
  using Visit = int(const Entry*, void*);
  Registered found;
  if (auto* iterate =
          registry.find<int(Visit*, void*)>("rocprofiler_register_iterate_registration_info")) {
    iterate(
        [](const Entry* entry, void* own) {
          auto& registered = *static_cast<Registered*>(own);
          registered.any = true;
          registered.hsa = registered.hsa || std::string_view(entry->runtime) == "hsa";
          return 0;
        },
        &found);
  }
  return found;
}

// An SDK of another installation would bring its own runtimes, so only the program's are looked at.
void offer_client(const sdk::VendorLibrary& registry) {
  const sdk::VendorLibrary library = open_sdk({folder_of(registry.path()), ""});
  const std::uint32_t version = require_known_version(library);
  was_late = client::catalog() == nullptr && list_registered(registry).hsa;
  if (was_late && client::must_trace_throughout(version)) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     "the program has already started ROCm, and rocprofiler-sdk " +
                         version_text(version) +
                         " may hang it if tracing starts now. Use tracebay record, or create the "
                         "session before the first HIP call");
  }
  // Once we can be seen, the register library aborts unless it can see this too.
  int (*entry)() = nullptr;
  library.require(entry, "rocprofiler_set_api_table");
  make_global(library.path());
  make_global(*own_path);
}

// Passes on what had registered before, and sees whether the SDK has taken us.
void catch_up(const sdk::VendorLibrary& registry) {
  if (auto* replay =
          registry.find<int()>("rocprofiler_register_invoke_nonpropagated_registrations")) {
    replay();
  }
  if (client::catalog() == nullptr) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     "rocprofiler-sdk did not take this client: another tool has started it "
                     "already, or ROCPROFILER_REGISTER_ENABLED is off");
  }
}

// No lock is held, since this can run inside dlopen. Gives true if this call made the offer.
bool before_registration() {
  sdk::guard(nullptr, roctx::listen_to_old_library);
  bool awaits_answer = false;
  obstacle::catch_from([&] {
    const auto registry = sdk::VendorLibrary::mapped(register_prefix);
    if (registry && !has_offered.exchange(true)) {
      offer_client(*registry);
      awaits_answer = true;
    }
  });
  return awaits_answer;
}

void after_registration() {
  obstacle::catch_from([] { catch_up(*sdk::VendorLibrary::mapped(register_prefix)); });
}

}  // namespace

bool seems_installed() {
  return exists("/dev/kfd") || exists(usual_root) || !sdk::environment("ROCM_PATH").empty() ||
         sdk::find_mapped(register_prefix) != nullptr;
}

sdk::VendorLibrary open_installed_sdk() {
  const std::string root = sdk::environment("ROCM_PATH");
  return open_sdk({"", (root.empty() ? usual_root : root) + "/lib/"});
}

void preload_hook(const std::string& plugin_path, const tracebay_launcher& launcher) {
  if (seems_installed()) {
    launcher.set_variable(launcher.context, "LD_PRELOAD", hook_path(plugin_path).c_str(),
                          TRACEBAY_VARIABLE_APPEND);
  }
}

void join(const std::string& plugin_path) {
  static constexpr rocm_listener listener{before_registration, after_registration};
  if (own_path == nullptr) {
    own_path = new std::string(plugin_path);
  }
  auto* hook = static_cast<rocm_hook*>(dlsym(RTLD_DEFAULT, ROCM_HOOK_SYMBOL));
  const bool is_preloaded = hook != nullptr;
  if (!is_preloaded && seems_installed()) {
    // Libraries that are loaded from now on call it.
    sdk::VendorLibrary::open(std::array{hook_path(plugin_path)}, RTLD_GLOBAL)
        .require(hook, ROCM_HOOK_SYMBOL);
  }
  if (hook != nullptr) {
    __atomic_store_n(&hook->listener, &listener, __ATOMIC_RELEASE);
  }
  // A library's constructor can register before any session exists.
  if (const auto registry = sdk::VendorLibrary::mapped(register_prefix)) {
    const bool has_registered = list_registered(*registry).any;
    if ((has_registered || !is_preloaded) && before_registration() && has_registered) {
      after_registration();
    }
  }
}

bool came_late() { return was_late; }

bool has_hip() { return sdk::find_mapped(hip_prefix) != nullptr; }

void require_hip_to_register() {
  const auto hip = sdk::VendorLibrary::mapped(hip_prefix);
  if (hip && hip->find<void()>("rocprofiler_register_library_api_table") == nullptr) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     hip->path() +
                         " was built without rocprofiler-register, so it never calls "
                         "rocprofiler-sdk. AMD's own builds do, from ROCm 7 on");
  }
}

}  // namespace tracebay::rocm::registration
