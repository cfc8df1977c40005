#include "core/trace/timeline/info.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "core/support/text.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::int64_t base_time_period = std::int64_t{7'889'238} * 1'000'000'000;

constexpr std::array<std::string_view, 12> kind_names{
    "other",  "kernel", "copy",          "fill",     "memory",  "runtime",
    "driver", "sync",   "communication", "overhead", "counter", "range"};
constexpr std::array<std::string_view, 9> type_names{
    "int", "uint", "double", "bool", "string", "json", "handle", "timestamp", "duration"};

template <typename Enum>
std::optional<Enum> named(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin()))
                              : std::nullopt;
}

std::string source_name(const Info& info, const Source& source) {
  if (info.processes.size() < 2) {
    return source.backend;
  }
  return source.backend + " (" + owner(info.processes[source.process]) + ")";
}

std::string describe(const CountByReason& counts, const std::string& fate) {
  std::vector<std::string> reasons;
  for (const auto& [reason, count] : counts) {
    reasons.push_back(reason + ": " + std::to_string(count));
  }
  return std::to_string(total(counts)) + " " + fate + " (" + join(reasons, ", ") + ")";
}

}  // namespace

std::uint64_t total(const CountByReason& counts) {
  std::uint64_t sum = 0;
  for (const auto& [reason, count] : counts) {
    sum += count;
  }
  return sum;
}

std::int64_t base_time(const Info& info) {
  return std::max<std::int64_t>(info.start, 0) / base_time_period * base_time_period;
}

std::string_view kind_name(Kind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }
std::string_view type_name(Type type) { return type_names.at(static_cast<std::size_t>(type)); }
std::optional<Kind> kind_named(std::string_view name) { return named<Kind>(kind_names, name); }
std::optional<Type> type_named(std::string_view name) { return named<Type>(type_names, name); }

std::string owner(const Process& process) {
  return process.rank ? "rank " + std::to_string(*process.rank)
                      : "pid " + std::to_string(process.host_pid);
}

std::string title(const Info& info, const Process& process) {
  const std::string name = process.program.empty() ? "process" : process.program;
  const bool plain =
      process.pid == process.host_pid && (!process.rank || info.processes.size() < 2);
  return plain ? name : name + " (" + owner(process) + ")";
}

std::string title(const Info& info, const Device& device) {
  std::string text = device.label.empty() ? "Device " + std::to_string(device.index) : device.label;
  if (!device.name.empty() && device.name != text) {
    text += ": " + device.name;
  }
  if (info.processes.size() > 1) {
    text += " (" + owner(info.processes[info.sources[device.source].process]) + ")";
  }
  return text;
}

std::string describe_loss(const Source& source) {
  std::vector<std::string> parts;
  if (total(source.dropped) != 0) {
    parts.push_back(describe(source.dropped, "dropped"));
  }
  if (total(source.left_out) != 0) {
    parts.push_back(describe(source.left_out, "left out"));
  }
  return join(parts, "; ");
}

std::string describe(const Info& info, const Unfinished& work) {
  const Process& process = info.processes[info.sources[work.source].process];
  return concat(info.processes.size() > 1 ? owner(process) + ": " : "", "unfinished: ", work.name,
                ", on ", work.track);
}

std::string describe_clocks(std::span<const Process> processes) {
  std::array<std::set<std::pair<std::string, std::optional<std::int64_t>>>, 2> hosts;
  auto& [unaligned, aligned] = hosts;
  std::int64_t offset = 0;
  std::int64_t error = 0;
  for (const Process& process : processes) {
    if (process.clock) {
      offset = std::max(offset, std::abs(process.clock->offset_ns));
      error = std::max(error, process.clock->error_ns);
    }
    if (process.clock || process.rank) {
      (process.clock ? aligned : unaligned)
          .emplace(process.host, process.host.empty() ? process.rank : std::nullopt);
    }
  }
  if (offset == 0) {
    return {};
  }
  const auto microseconds = [](std::int64_t ns) { return std::to_string((ns - 1) / 1000 + 1); };
  return concat("the clocks of ", std::to_string(aligned.size()),
                " hosts are aligned by their collectives: moved by up to ", microseconds(offset),
                " us, and right to within ", microseconds(error), " us",
                unaligned.empty() ? ""
                                  : concat("; ", std::to_string(unaligned.size()),
                                           " more share none with them and keep their own"));
}

std::vector<std::string> warnings(const Info& info) {
  std::vector<std::string> lines;
  for (const Source& source : info.sources) {
    if (source.state < 0 && source.state != TRACEBAY_UNAVAILABLE) {
      lines.push_back(source_name(info, source) + ": failed: " + source.reason);
    }
    if (const std::string loss = describe_loss(source); !loss.empty()) {
      lines.push_back(source_name(info, source) + ": of " + std::to_string(source.emitted()) +
                      " records, " + loss);
    }
  }
  for (const Notice& notice : info.notices) {
    lines.push_back(source_name(info, info.sources[notice.source]) + ": " + notice.text);
  }
  for (const Unfinished& work : info.unfinished) {
    lines.push_back(describe(info, work));
  }
  for (const Damage& damage : info.damage) {
    lines.push_back(damage.path + ": at byte " + std::to_string(damage.offset) + ": " +
                    damage.cause);
  }
  return lines;
}

}  // namespace tracebay::timeline
