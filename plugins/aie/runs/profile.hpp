// One kernel in one session: its control files, its count of inferences and its table.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "dtrace/layer_table.hpp"
#include "dtrace/selection.hpp"
#include "runs/emitter.hpp"
#include "runs/run.hpp"
#include "runs/setup.hpp"

namespace tracebay::aie {

class Profile {
public:
  struct Choice {
    std::uint64_t inference = 0;
    std::shared_ptr<const ScriptFile> script;  // Null if it is not to be measured.
  };

  // Writes the kernel's control files.
  Profile(const std::shared_ptr<Kernel>& kernel, const Setup& setup, const sdk::Sink& sink,
          const Emitter& emitter);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint32_t device() const { return device_; }
  [[nodiscard]] double clock_mhz() const { return clock_mhz_; }
  [[nodiscard]] std::uint32_t context() const { return context_; }
  // "kernel 'DPU' in context 0"
  [[nodiscard]] std::string label() const;
  [[nodiscard]] bool kernel_is_gone() const { return kernel_.expired(); }

  // What a run is given when it is constructed. Null for a sequence.
  [[nodiscard]] std::shared_ptr<const ScriptFile> single_script() const;

  // No further inference gets a script.
  void stop_measuring() { measures_ = false; }

  Choice choose();
  // What became of a choice.
  void started(std::uint64_t inference) const;
  void failed_to_start(std::uint64_t inference);

  void add_result(std::span<const Layer> layers);
  // Reports what is still open. Later calls do nothing.
  void close();

private:
  [[nodiscard]] Partition partition_of(const Kernel& kernel, const Config& config) const;
  void write_scripts(const Kernel& kernel, const Config& config);
  void emit_table();

  std::weak_ptr<Kernel> kernel_;
  std::string name_;
  std::uint32_t device_;
  std::uint32_t context_;
  std::uint32_t ordinal_;
  bool is_sequence_;
  double clock_mhz_;
  sdk::Sink sink_;
  Emitter emitter_;
  std::vector<std::shared_ptr<const ScriptFile>> scripts_;  // By entry.
  std::atomic<bool> measures_;

  std::mutex mutex_;
  Selection selection_;
  LayerTable table_;
  std::size_t awaited_results_ = 0;
  bool closed_ = false;
};

}  // namespace tracebay::aie
