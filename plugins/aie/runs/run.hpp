// A kernel and its run objects. They outlive sessions.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "dtrace/elf_reader.hpp"
#include "dtrace/files.hpp"
#include "dtrace/script.hpp"
#include "xrt/xrt.hpp"

namespace tracebay::aie {

class Launch;

// Where a kernel runs.
struct Placement {
  std::optional<std::uint32_t> device;  // Unset if its opening was not seen.
  std::size_t columns = 0;              // 0 if XRT did not tell.
  Design design;
};

struct Kernel {
  std::string name;
  std::uint32_t context = 0;  // Ours, from 0: XRT has no public way to ask for the slot.
  std::uint32_t ordinal = 0;  // Among the kernels of its context that have probes.
  Placement placement;
  std::shared_ptr<const Locations> locations;  // Null without an ELF.
  std::atomic<std::uint64_t> starts;           // Since the process began, as AMD's plugin counts.

  [[nodiscard]] bool has_probes() const { return locations && !locations->groups.empty(); }
  [[nodiscard]] bool is_amd_tooling() const { return name.starts_with("XDP_KERNEL"); }
};

struct ScriptFile {
  Script script;
  std::string path;  // Empty for the idle script, which is not kept.
  FileVersion version;
};

// The latest launch of a run or a run list.
class LaunchSlot {
public:
  std::shared_ptr<Launch> launch() {
    const std::scoped_lock lock(mutex_);
    return launch_;
  }
  void set_launch(std::shared_ptr<Launch> launch) {
    const std::scoped_lock lock(mutex_);
    launch_.swap(launch);
  }

private:
  std::mutex mutex_;
  std::shared_ptr<Launch> launch_;
};

class Run : public LaunchSlot {
public:
  explicit Run(std::shared_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

  [[nodiscard]] const std::shared_ptr<Kernel>& kernel() const { return kernel_; }

  // The script of ours that XRT holds for this run, if any.
  std::shared_ptr<const ScriptFile> armed();
  // Hands `wanted` to XRT unless it has it already. Null disarms. Throws if that fails.
  void arm(const Xrt& xrt, const Handle& handle, std::shared_ptr<const ScriptFile> wanted);

  // The program has set a script of its own, which we then never replace.
  void leave_to_program();
  [[nodiscard]] bool is_left_to_program() const { return left_to_program_; }

private:
  std::shared_ptr<Kernel> kernel_;
  std::mutex mutex_;
  std::shared_ptr<const ScriptFile> armed_;
  std::atomic<bool> left_to_program_;
};

struct RunHandle {
  Handle handle;  // Null for the C API.
  std::shared_ptr<Run> run;
};

}  // namespace tracebay::aie
