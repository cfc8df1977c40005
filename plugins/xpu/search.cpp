#include "search.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

#include "hook/hook.h"

namespace tracebay::xpu {
namespace {

class Folders {
public:
  // Nothing is looked for in the working directory.
  void add(const std::string& folder) {
    if (folder.starts_with('/') && std::ranges::find(folders_, folder) == folders_.end()) {
      folders_.push_back(folder);
    }
  }

  void add_below(const char* variable, const char* folder) {
    if (const std::string root = sdk::environment(variable); !root.empty()) {
      add(root + folder);
    }
  }

  void add_list(std::string_view list) {
    while (!list.empty()) {
      const std::string_view entry = list.substr(0, list.find(':'));
      list.remove_prefix(std::min(entry.size() + 1, list.size()));
      add(std::string(entry));
    }
  }

  // The environment that a program such as .venv/bin/python belongs to, activated or not.
  void add_environment_of(const char* program) {
    const std::string bin = folder_of(program != nullptr ? program : "");
    std::array<char, PATH_MAX> prefix;
    if ((bin == "bin" || bin.ends_with("/bin")) &&
        (exists(bin + "/../pyvenv.cfg") || exists(bin + "/../conda-meta")) &&
        realpath((bin + "/..").c_str(), prefix.data()) != nullptr) {
      add(std::string(prefix.data()) + "/lib");
    }
  }

  void add_system() { add_list("/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib"); }

  [[nodiscard]] std::optional<std::string> find(std::initializer_list<const char*> names) const {
    for (const std::string& folder : folders_) {
      for (const char* name : names) {
        if (std::string path = folder + '/' + name; exists(path)) {
          return path;
        }
      }
    }
    return std::nullopt;
  }

private:
  std::vector<std::string> folders_;
};

bool has_driver(std::initializer_list<const char*> names) {
  Folders folders;
  folders.add_list(sdk::environment("LD_LIBRARY_PATH"));
  folders.add_below("CONDA_PREFIX", "/lib");
  folders.add_system();
  return folders.find(names).has_value();
}

}  // namespace

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash != std::string::npos ? path.substr(0, slash) : ".";
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string own_file(const char* name) {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&own_file), &plugin);
  return folder_of(plugin.dli_fname) + "/xpu/" + name;
}

std::optional<std::string> find_pti(const std::string& configured) {
  if (auto mapped = sdk::mapped_path(XPU_PTI_PREFIX)) {
    return mapped;
  }
  if (!configured.empty()) {
    return configured;
  }
  Folders folders;
  folders.add_list(sdk::environment("LD_LIBRARY_PATH"));
  // pip and conda put PTI beside the SYCL runtime that it was released with.
  for (const char* neighbour : {"libsycl.so", "libur_loader.so"}) {
    folders.add(folder_of(sdk::mapped_path(neighbour).value_or("")));
  }
  if (getauxval(AT_SECURE) == 0) {
    folders.add_environment_of(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
    folders.add_environment_of(program_invocation_name);
  }
  folders.add_below("VIRTUAL_ENV", "/lib");
  folders.add_below("CONDA_PREFIX", "/lib");
  folders.add_below("HOME", "/.local/lib");
  folders.add_below("ONEAPI_ROOT", "/pti/latest/lib");
  folders.add("/opt/intel/oneapi/pti/latest/lib");
  folders.add_system();
  return folders.find(
      {"libpti_view.so.1", "libpti_view.so.0", "libpti_view.so.0.10", "libpti_view.so"});
}

std::string require_pti(const std::string& configured) {
  if (auto path = find_pti(configured)) {
    return *path;
  }
  throw sdk::Error(TRACEBAY_UNAVAILABLE,
                   "Intel PTI (libpti_view.so) was not found; install the package intel-pti, or "
                   "add its folder to LD_LIBRARY_PATH");
}

bool has_gpu_driver() {
  return !sdk::environment("ZE_ENABLE_ALT_DRIVERS").empty() ||
         has_driver({"libze_intel_gpu.so.1", "libze_intel_gpu_legacy1.so.1"});
}

bool has_npu_driver() { return has_driver({"libze_intel_npu.so.1", "libze_intel_vpu.so.1"}); }

}  // namespace tracebay::xpu
