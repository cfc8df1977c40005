#include "loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <tracebay/sdk/vendor_library.hpp>
#include <vector>

#include "layer.hpp"

namespace tracebay::opencl {
namespace {

constexpr std::string_view loader_prefix = "libOpenCL";
constexpr const char* loader_name = "libOpenCL.so.1";
// Loaders find a driver through this symbol, which only they and the drivers define.
constexpr const char* driver_symbol = "clGetExtensionFunctionAddress";

std::string file_of(const void* address) {
  Dl_info library{};
  return address != nullptr && dladdr(address, &library) != 0 ? library.dli_fname : "";
}

// The file in which `library` finds `symbol`, or "". It leaves nothing loaded.
std::string file_with_symbol(const char* library, const char* symbol, int mode) {
  void* handle = dlopen(library, RTLD_LAZY | mode);
  if (handle == nullptr) {
    return {};
  }
  std::string file = file_of(dlsym(handle, symbol));
  dlclose(handle);
  dlerror();  // The program must not find our failures there.
  return file;
}

// Copies the names first: dlopen must not be called under dl_iterate_phdr's lock.
std::vector<std::string> mapped_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        return sdk::guard(nullptr, [&] {
          static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        });
      },
      &paths);
  return paths;
}

bool is_driver(const std::string& path) {
  return !path.empty() && !path.substr(path.rfind('/') + 1).starts_with(loader_prefix) &&
         file_with_symbol(path.c_str(), driver_symbol, RTLD_NOLOAD) == path;
}

// Whether a library other than the loader defines or uses the symbol of a driver.
int names_driver_symbol(dl_phdr_info* library, std::size_t /*size*/, void* /*context*/) {
  const std::string_view path = library->dlpi_name;
  const std::span segments(library->dlpi_phdr, library->dlpi_phnum);
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == segments.end() || path.substr(path.rfind('/') + 1).starts_with(loader_prefix)) {
    return 0;
  }
  std::uintptr_t names = 0;
  std::size_t size = 0;
  for (const auto* entry =
           reinterpret_cast<const Elf64_Dyn*>(library->dlpi_addr + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
    size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
  }
  // glibc has made the address absolute, except in the kernel's own library.
  return names > library->dlpi_addr && !path.empty() &&
         memmem(reinterpret_cast<const void*>(names), size, driver_symbol,
                std::strlen(driver_symbol) + 1) != nullptr;
}

void probe_platforms(std::string& library) {
  request_layer(file_of(reinterpret_cast<const void*>(&request_layer)));
  const auto loader = sdk::VendorLibrary::open(std::array{library});
  decltype(clGetPlatformIDs)* get_platforms = nullptr;
  decltype(clGetPlatformInfo)* get_info = nullptr;
  loader.require(get_platforms, "clGetPlatformIDs");
  loader.require(get_info, "clGetPlatformInfo");

  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  if (get_platforms(platforms.size(), platforms.data(), &count) != CL_SUCCESS || count == 0) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, "the OpenCL loader finds no platform");
  }
  for (std::size_t index = 0; index < std::min<std::size_t>(count, platforms.size()); ++index) {
    library += (index == 0 ? " (" : ", ") + text_info(get_info, platforms[index], CL_PLATFORM_NAME);
  }
  library += ")";
  if (!layer_is_loaded()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     "this OpenCL loader does not load layers; use ocl-icd 2.3 or newer");
  }
}

}  // namespace

void request_layer(const std::string& path) {
  const std::string layers = sdk::environment(layers_variable);
  if ((":" + layers + ":").find(":" + path + ":") == std::string::npos) {
    setenv(layers_variable, (layers.empty() ? path : layers + ":" + path).c_str(), 1);
  }
}

bool driver_may_run_without_layer() {
  return !layer_is_loaded() && sdk::find_mapped(loader_prefix) != nullptr &&
         dl_iterate_phdr(names_driver_symbol, nullptr) != 0;
}

bool loader_started_without_layer() {
  return driver_may_run_without_layer() && std::ranges::any_of(mapped_libraries(), is_driver) &&
         !layer_is_loaded();
}

void probe_loader(bool thorough, std::string& library) {
  // The program may yet load a loader of its own under the same name, so this one does not stay.
  const auto mapped = sdk::mapped_path(loader_prefix);
  library = mapped ? *mapped : file_with_symbol(loader_name, "clGetPlatformIDs", 0);
  if (library.empty()) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE, std::string("cannot load ") + loader_name);
  }
  if (thorough) {
    probe_platforms(library);
  }
}

}  // namespace tracebay::opencl
