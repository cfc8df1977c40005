// The part of XRT 2.23's interface that the stand-in has. The compiler gives these declarations
// the same symbols and layouts as XRT's.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

enum ert_cmd_state : std::uint32_t {
  ERT_CMD_STATE_NEW = 1,
  ERT_CMD_STATE_RUNNING = 3,
  ERT_CMD_STATE_COMPLETED = 4,
  ERT_CMD_STATE_ERROR = 5,
  ERT_CMD_STATE_ABORT = 6,
  ERT_CMD_STATE_TIMEOUT = 8,
};

enum axlf_section_kind : std::uint32_t { AIE_METADATA = 25, AIE_TRACE_METADATA = 35 };

namespace xrt_core {
struct device;
}

namespace standin {

// The arguments of every kernel.
enum Argument : std::uint8_t {
  layer_scale,  // Each layer takes this many microseconds.
  timeouts,     // This many timed waits run out, each after one more probe.
  outcome,
};
enum Outcome : std::uint8_t { completes, fails, never_ends, refuses_to_start };

// xrtKernelRun wants this many pairs of `long` n and `double` n + 0.5, from 0.
inline constexpr int variadic_pairs = 12;

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct ElfImpl;
struct ContextImpl;
struct KernelImpl;
struct RunImpl;
struct ListImpl;

}  // namespace standin

namespace xrt {

struct autostart {
  unsigned iterations = 0;
};

struct uuid {};

struct device {
  explicit device(unsigned index);
  explicit device(const std::string& pci_address);
  explicit device(std::shared_ptr<xrt_core::device> opened) : handle(std::move(opened)) {}
  explicit operator void*() const;  // The driver's handle.

  std::shared_ptr<xrt_core::device> handle;
};

struct xclbin {
  std::shared_ptr<void> handle;
};

struct elf {
  explicit elf(const std::string& path);
  explicit elf(const std::string_view& bytes);
  explicit elf(std::istream& stream);
  elf(const void* bytes, std::size_t size);

  std::shared_ptr<standin::ElfImpl> handle;
};

struct module {
  explicit module(const elf& code);
  module(const elf& code, const std::string& name);

  std::shared_ptr<elf> handle;
};

struct hw_context {
  enum class access_mode : std::uint8_t { exclusive, shared };

  hw_context(const device& owner, const uuid& xclbin, access_mode mode);
  hw_context(const device& owner, const std::map<std::string, std::uint32_t>& qos,
             access_mode mode);
  hw_context(const device& owner, const elf& code);
  hw_context(const device& owner, const elf& code, const std::map<std::string, std::uint32_t>& qos,
             access_mode mode);
  hw_context(const device& owner, const elf& code, const std::map<std::string, std::string>& qos,
             access_mode mode);
  void add_config(const elf& code);
  [[nodiscard]] device get_device() const;
  [[nodiscard]] xclbin get_xclbin() const;

  std::shared_ptr<standin::ContextImpl> handle;
};

struct kernel {
  enum class cu_access_mode : std::uint8_t { exclusive, shared };

  kernel(const hw_context& context, const std::string& name);
  kernel(const device& owner, const uuid& xclbin, const std::string& name, cu_access_mode mode);
  kernel(const device& owner, const uuid& xclbin, const std::string& name, bool exclusive);
  kernel(void* owner, const uuid& xclbin, const std::string& name, cu_access_mode mode);

  std::shared_ptr<standin::KernelImpl> handle;
};

namespace ext {

struct kernel : xrt::kernel {
  kernel(const hw_context& context, const module& code, const std::string& name);
  kernel(const hw_context& context, const std::string& name);
};

}  // namespace ext

struct run {
  explicit run(const kernel& of);
  void set_arg_at_index(int index, const void* value, std::size_t size);
  void set_arg(int index, int value) { set_arg_at_index(index, &value, sizeof value); }
  void set_dtrace_control_file(const std::string& path);
  void start();
  void start(const autostart& iterations);
  ert_cmd_state abort();
  ert_cmd_state wait(const std::chrono::milliseconds& timeout = {}) const;
  std::cv_status wait2(const std::chrono::milliseconds& timeout = {}) const;
  [[nodiscard]] ert_cmd_state state() const;

  std::shared_ptr<standin::RunImpl> handle;
};

struct runlist {
  explicit runlist(const hw_context& context);
  void add(const run& member);
  void add(run&& member);
  void execute();
  std::cv_status wait(const std::chrono::milliseconds& timeout = {}) const;
  [[nodiscard]] ert_cmd_state state() const;
  [[nodiscard]] int poll() const;
  void reset();

  std::shared_ptr<standin::ListImpl> handle;
};

namespace ini {
void set(const std::string& key, const std::string& value);
}

}  // namespace xrt

namespace xrt_core {
unsigned get_device_id(const std::string& pci_address);
std::shared_ptr<device> get_userpf_device(unsigned index);
std::shared_ptr<device> get_userpf_device(void* driver_handle);
}  // namespace xrt_core

namespace xrt_core::xclbin_int {
std::pair<const char*, std::size_t> get_axlf_section(const xrt::xclbin& from,
                                                     axlf_section_kind kind);
}

namespace xrt_core::hw_context_int {
std::size_t get_partition_size(const xrt::hw_context& context);
}

namespace xrt_core::config::detail {
std::string get_string_value(const char* key, const std::string& fallback);
bool get_bool_value(const char* key, bool fallback);
}  // namespace xrt_core::config::detail

extern "C" {
void* xrtDeviceOpen(unsigned index);
void* xrtDeviceOpenByBDF(const char* pci_address);
void* xrtPLKernelOpen(void* device, const unsigned char* xclbin, const char* name);
void* xrtKernelRun(void* kernel, ...);
ert_cmd_state xrtRunWait(void* run);
int xrtRunClose(void* run);
int xrtKernelClose(void* kernel);
}
