// The opened inputs, in shards that become rows without regard to each other.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/input/inputs.hpp"
#include "core/trace/tables/chosen_part.hpp"

namespace tracebay::tables {

// One timeline: a process's capture, or a JSON file.
struct Input {
  std::unique_ptr<timeline::Timeline> timeline;
  std::vector<std::int64_t> process_ids;  // As the tables have them.
  std::mutex reading;
};

// The processes of one input that have one rank.
struct Shard {
  std::size_t input = 0;
  std::optional<std::int64_t> rank;
  std::string label;  // Such as "rank3-0f3a9c27d1e5b4". No other shard has it, even in another Job.

  [[nodiscard]] bool holds(const timeline::Process& process) const { return process.rank == rank; }
};

// Any thread may use it.
class Job {
public:
  Job(const std::vector<std::string>& paths, const import::InputOptions& options);

  [[nodiscard]] const std::vector<Shard>& shards() const { return shards_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  // Says so if the hosts' times were moved.
  [[nodiscard]] std::string describe_clocks() const;

  [[nodiscard]] const timeline::Info& info(const Shard& shard) const {
    return inputs_[shard.input].timeline->info();
  }
  [[nodiscard]] std::span<const std::int64_t> process_ids(const Shard& shard) const {
    return inputs_[shard.input].process_ids;
  }

  using Visit = std::function<void(const timeline::Event&)>;

  // Gives each event of the shard to `visit_all`, and those of the chosen part to `visit_chosen`.
  void read(const Shard& shard, const Visit& visit_all, const Visit& visit_chosen);

private:
  void add_shards(std::size_t input);
  void add_warnings();

  std::vector<Input> inputs_;
  std::vector<Shard> shards_;
  std::vector<std::string> warnings_;
  std::unique_ptr<ChosenPart> part_;
};

}  // namespace tracebay::tables
