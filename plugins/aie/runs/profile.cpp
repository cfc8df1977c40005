#include "runs/profile.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "dtrace/json.hpp"

namespace tracebay::aie {

Profile::Profile(const std::shared_ptr<Kernel>& kernel, const Setup& setup, const sdk::Sink& sink,
                 const Emitter& emitter)
    : kernel_(kernel),
      name_(kernel->name),
      device_(kernel->placement.device.value_or(0)),
      context_(kernel->context),
      ordinal_(kernel->ordinal),
      is_sequence_(setup.config.is_sequence),
      clock_mhz_(setup.config.clock_mhz.value_or(
          kernel->placement.design.clock_mhz.value_or(usual_clock_mhz))),
      sink_(sink),
      emitter_(emitter),
      selection_(setup.config) {
  emitter_.declare_device(device_);
  if (!kernel->placement.device) {
    sink_.warn("the device of " + label() + " is unknown, so it is shown on device 0");
  }
  if (const std::string& problem = kernel->placement.design.problem;
      !problem.empty() && setup.scripts != Setup::Scripts::none) {
    sink_.warn("the design's AIE metadata is unusable, so defaults take its place: " + problem);
  }
  if (setup.scripts != Setup::Scripts::ours) {
    return;
  }
  const std::string no_counters = "kernel " + in_quotes(name_) + " is recorded without counters: ";
  if (!kernel->has_probes()) {
    sink_.warn(no_counters +
               (kernel->locations ? kernel->locations->problem : "it has no control-code ELF"));
    return;
  }
  try {
    write_scripts(*kernel, setup.config);
    measures_ = true;
  } catch (const std::exception& error) {
    sink_.warn(no_counters + error.what());
  }
}

Partition Profile::partition_of(const Kernel& kernel, const Config& config) const {
  const Placement& placement = kernel.placement;
  if (!placement.design.geometry) {
    throw BadInput("the rows and address shifts in its AIE metadata do not fit aie2ps");
  }
  Partition partition{
      static_cast<std::uint32_t>(std::min<std::size_t>(placement.columns, max_columns)),
      *placement.design.geometry};
  if (partition.columns == 0) {
    partition.columns = kernel.locations->groups.back().uc + 1;
    sink_.warn("XRT does not tell the partition's size for " + label() + ", so only its first " +
               std::to_string(partition.columns) + " columns are measured");
  }
  if (std::ranges::any_of(config.entries, [](const auto& entry) { return !entry.plio.empty(); })) {
    try {
      partition.plio_ports = read_plio_ports(read_file("plip_info.json"));
    } catch (const std::exception& error) {
      sink_.warn(
          std::string(
              "plio_read_bandwidth needs the design's plip_info.json in the working folder: ") +
          error.what());
    }
  }
  return partition;
}

void Profile::write_scripts(const Kernel& kernel, const Config& config) {
  const std::vector<ProbeGroup>& groups = kernel.locations->groups;
  const Partition partition = partition_of(kernel, config);
  const std::string suffix = ordinal_ == 0 ? "" : "_kernel_" + std::to_string(ordinal_);
  if (ordinal_ != 0) {
    sink_.warn(label() + " is not the first kernel there, so its control files end in " + suffix +
               ".ct");
  }

  const Warn warn = [&](const std::string& text) { sink_.warn(text); };
  for (std::size_t entry = 0; entry < config.entries.size(); ++entry) {
    const std::string inference = "inf_" + std::to_string(selection_.inference_of(entry));
    const TileSetup tiles = set_up_tiles(config.entries[entry], partition, warn);
    Script script = write_script(tiles, groups, inference + "_" + unique_word());
    if (script.layout.empty()) {
      if (!tiles.reads.empty()) {
        warn("no microcontroller of " + label() + " can read the counters of " + inference);
      }
      scripts_.emplace_back();
      continue;
    }
    ScratchFile file(script.text);
    const FileVersion version = version_of(file.path()).value_or(FileVersion{});
    std::string name = "aie_dtrace_ctx_" + std::to_string(context_);
    name.append("_").append(inference).append(suffix).append(".ct");
    scripts_.push_back(
        std::make_shared<ScriptFile>(ScriptFile{std::move(script), file.keep_as(name), version}));
    awaited_results_ += is_sequence_ ? 1 : 0;
  }
}

std::string Profile::label() const {
  return "kernel " + in_quotes(name_) + " in context " + std::to_string(context_);
}

std::shared_ptr<const ScriptFile> Profile::single_script() const {
  return is_sequence_ || !measures_ ? nullptr : scripts_.front();
}

Profile::Choice Profile::choose() {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t inference = selection_.take();
  const auto entry = selection_.entry_of(inference);
  return {inference, entry && measures_ ? scripts_[*entry] : nullptr};
}

void Profile::started(std::uint64_t inference) const {
  if (measures_ && selection_.is_first_past_the_list(inference)) {
    sink_.warn("inference " + std::to_string(inference) + " of " + label() +
               " is past the end of profile_runs; it and later ones have no counters");
  }
}

void Profile::failed_to_start(std::uint64_t inference) {
  const std::scoped_lock lock(mutex_);
  selection_.give_back(inference);
}

void Profile::add_result(std::span<const Layer> layers) {
  const std::scoped_lock lock(mutex_);
  for (const Layer& layer : layers) {
    table_.add(layer);
  }
  // A whole sequence is not kept waiting for the context's end, which a crash would take away.
  if (awaited_results_ != 0) {
    if (--awaited_results_ == 0) {
      emit_table();
    }
  }
}

void Profile::close() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(closed_, true)) {
    return;
  }
  emit_table();
  if (const std::string unreached = selection_.unreached(); measures_ && !unreached.empty()) {
    sink_.warn(label() + " ended before these inferences of profile_runs: " + unreached);
  }
}

void Profile::emit_table() {
  const std::string title = "AIE layers of " + name_ + ", context " + std::to_string(context_) +
                            (ordinal_ == 0 ? "" : ", kernel " + std::to_string(ordinal_));
  emitter_.table(title, std::exchange(table_, {}).rows(), clock_mhz_);
}

}  // namespace tracebay::aie
