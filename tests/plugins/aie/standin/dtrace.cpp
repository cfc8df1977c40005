#include "standin/dtrace.hpp"

#include <regex.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <tuple>

namespace standin {
namespace {

// The first probe comes this long after `begin`, and `end` this long after the last.
constexpr std::uint32_t margin_ticks = 100;
constexpr std::uint32_t layer_ticks = 1000;
// So that counters wrap in the first layer.
constexpr std::uint32_t first_count = 4'294'967'290;

bool is_old_aiebu() { return std::getenv("XRT_STANDIN_OLD_AIEBU") != nullptr; }

class Pattern {
public:
  explicit Pattern(const std::string& whole) {
    regcomp(&compiled_, ("^" + whole + "$").c_str(), REG_EXTENDED);
  }
  ~Pattern() { regfree(&compiled_); }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;

  // The whole match and its groups, or nothing.
  [[nodiscard]] std::vector<std::string> match(const std::string& text) const {
    std::array<regmatch_t, 4> found{};
    std::vector<std::string> groups;
    const std::scoped_lock lock(mutex_);  // ThreadSanitizer cannot see regexec's own.
    if (regexec(&compiled_, text.c_str(), found.size(), found.data(), 0) == 0) {
      for (const regmatch_t& group : found) {
        groups.push_back(group.rm_so < 0 ? ""
                                         : text.substr(group.rm_so, group.rm_eo - group.rm_so));
      }
    }
    return groups;
  }

private:
  mutable std::mutex mutex_;
  regex_t compiled_{};
};

const Pattern& never_destroyed(const char* pattern) { return *new Pattern(pattern); }

// The lines that the grammar looks at.
std::vector<std::string> statements(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  bool in_raw_block = false;
  for (std::string line; std::getline(stream, line);) {
    line.erase(0, line.find_first_not_of(' '));
    if (line == (in_raw_block ? "@blockclose" : "@blockopen")) {
      in_raw_block = !in_raw_block;
    } else if (!in_raw_block && !line.empty() && line.front() != '#') {
      lines.push_back(line);
    }
  }
  return lines;
}

std::string field(const std::string& entry, const std::string& key) {
  const std::size_t start = entry.find_first_not_of("\": ", entry.find(key + '"') + key.size());
  return entry.substr(start, entry.find_first_of("\",}", start) - start);
}

}  // namespace

KnownLines find_lines(const std::string& elf) {
  KnownLines known;
  for (std::size_t at = 0; (at = elf.find("{\"sno\"", at + 1)) != std::string::npos;) {
    if (const std::size_t end = elf.find('}', at); end != std::string::npos) {
      const std::string entry = elf.substr(at, end - at + 1);
      const std::string file = field(entry, "file");
      const std::string place = ":uc" + field(entry, "column") + ":line" + field(entry, "line");
      known.insert(file.substr(file.rfind('/') + 1) + place);
      if (!is_old_aiebu()) {
        known.insert(file + place);
      }
    }
  }
  return known;
}

Trace::Trace(const std::string& text, const KnownLines& known) {
  const std::vector<std::string> lines = statements(text);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string& head = lines[at];
    if (lines.at(++at) != "{") {
      throw std::runtime_error("no brace after " + head);
    }
    std::vector<Read> reads;
    while (lines.at(++at) != "}") {
      read_action(lines[at], reads);
    }
    add_probes(head, reads, known);
  }
  if (probes_.empty()) {
    throw std::runtime_error("no probe");
  }
  const auto order = [](const Probe& probe) {
    return std::tuple(probe.name != "begin", probe.step, probe.name);
  };
  std::ranges::sort(probes_, {}, order);
}

void Trace::read_action(const std::string& line, std::vector<Read>& reads) {
  static const Pattern& timestamp =
      never_destroyed(R"(([A-Za-z_][A-Za-z0-9_]*) = timestamp32\(\))");
  static const Pattern& read =
      never_destroyed(R"(([A-Za-z_][A-Za-z0-9_]*) = read_reg\((0x[0-9a-f]{10})\))");
  static const Pattern& write =
      never_destroyed(R"(write_reg\((0x[0-9a-f]{10}), (0x[0-9a-f]{8})\))");
  if (const auto parts = write.match(line); !parts.empty()) {
    const std::uint64_t address = std::stoull(parts[1], nullptr, 16);
    if ((address & 0xfffffU) == 0x37500) {
      throw std::runtime_error("the driver owns core counter 0");
    }
    registers_[address] = static_cast<std::uint32_t>(std::stoull(parts[2], nullptr, 16));
  } else if (const auto counter = read.match(line); !counter.empty()) {
    reads.push_back({counter[1], std::stoull(counter[2], nullptr, 16)});
  } else if (const auto time = timestamp.match(line); !time.empty()) {
    reads.push_back({time[1], 0});
  } else {
    throw std::runtime_error("bad action " + line);
  }
}

void Trace::add_probes(const std::string& head, const std::vector<Read>& reads,
                       const KnownLines& known) {
  static const Pattern& jprobe =
      never_destroyed("jprobe:([A-Za-z0-9_./]+:uc[0-9]+:line)([0-9]+(,[0-9]+)*)");
  if (head == "begin" || head == "end") {
    probes_.push_back({head, head == "end" ? UINT32_MAX : 0, reads});
    return;
  }
  const auto parts = jprobe.match(head);
  if (parts.empty()) {
    throw std::runtime_error("bad probe " + head);
  }
  std::istringstream list(parts[2]);
  std::uint32_t step = 0;
  for (std::string line; std::getline(list, line, ',');) {
    if (known.contains(parts[1] + line)) {
      steps_ = std::max(steps_, step);
      probes_.push_back({"jprobe:" + parts[1] + line, step++, reads});
    }
  }
}

std::uint32_t Trace::start(std::uint32_t tick, std::uint32_t scale) {
  first_tick_ = tick;
  scale_ = scale;
  next_ = 0;
  return (2 * margin_ticks) + (steps_ * layer_ticks * scale);
}

void Trace::fire_one() {
  if (next_ < probes_.size()) {
    probes_[next_++].fired = true;
  }
}

void Trace::fire_all() {
  while (next_ < probes_.size()) {
    fire_one();
  }
}

std::uint32_t Trace::written(std::uint64_t address) const {
  const auto found = registers_.find(address);
  return found != registers_.end() ? found->second : 0;
}

// The start event of the counter at this address, and above it the stop event.
std::uint32_t Trace::control_of(std::uint64_t address) const {
  const std::uint64_t block = address & 0xfff00U;
  const std::uint64_t number = ((address & 0xffU) - 0x20) / 4;
  const auto controls = block == 0x31000 || block == 0x11000 ? std::array{0x0U, 0xcU, 0x14U}
                                                             : std::array{0x0U, 0x4U, 0xcU};
  return (written((address & ~std::uint64_t{0xff}) + controls.at(number / 2)) >>
          (16 * (number % 2))) &
         0xffffU;
}

// A counter counts the event that its control register selects, so a wrong script gets wrong
// numbers. Even layers are IO-bound, and odd ones compute-bound.
std::uint32_t Trace::per_layer(std::uint64_t address, std::uint32_t layer) const {
  const std::uint64_t tile = address & ~std::uint64_t{0xfffff};
  const std::uint64_t block = address & 0xfff00U;
  const std::uint32_t event = control_of(address) & 0xffU;
  const std::uint32_t stop_event = control_of(address) >> 8U;
  const auto pick = [](std::uint32_t key, const std::map<std::uint32_t, std::uint32_t>& counts) {
    return counts.contains(key) ? counts.at(key) : 0;
  };

  if (block == 0x31000 && event >= 0x86) {
    const std::uint32_t port = (written(tile + 0x3ff00) >> (8 * ((event - 0x86) / 4))) & 0xffU;
    const std::uint32_t running = pick(
        port,
        {{0x02, 70}, {0x03, 30}, {0x04, 10}, {0x05, 500}, {0x09, 250}, {0x23, 100}, {0x25, 25}});
    if (stop_event == event + 2) {  // Until the packet's last word.
      return running + (running / 10);
    }
    return event % 2 == 0 ? running : running / 10;
  }
  if (block == 0x91000 && event == 0x6f && stop_event == event) {
    return written(tile + 0x94514);  // Bank n has 2^n cycles of conflict.
  }
  if (block == 0x31000) {
    return pick(event, {{0x1c, 1},
                        {0x1d, 2},
                        {0x24, 3},
                        {0x25, 4},
                        {0x20, 5},
                        {0x21, 6},
                        {0x1a, 7},
                        {0x1b, 8},
                        {0x1e, 9},
                        {0x1f, 10},
                        {0x22, 11},
                        {0x23, 12}});
  }
  if (block == 0x91000) {
    return pick(event,
                {{0x2b, 31}, {0x27, 32}, {0x0b, 33}, {0x54, 40}, {0x55, 4}, {0x58, 60}, {0x59, 6}});
  }
  if (event <= 0x0a) {
    return pick(event, {{0x07, 21}, {0x08, 22}, {0x09, 23}, {0x0a, 24}});
  }
  return layer % 2 == 0
             ? pick(event, {{0x15, 1000}, {0x16, 600}, {0x77, 50}, {0x7a, 100}, {0x78, 450}})
             : pick(event,
                    {{0x15, 1000}, {0x16, 100}, {0x77, 10}, {0x7a, 20}, {0x79, 30}, {0x78, 40}});
}

std::uint32_t Trace::value(const Probe& probe, const Read& read) const {
  const std::uint32_t step = std::min(probe.step, steps_);
  if (read.address == 0) {
    const std::uint32_t margins = probe.name == "begin" ? 0 : probe.name == "end" ? 2 : 1;
    return first_tick_ + (margins * margin_ticks) + (step * layer_ticks * scale_);
  }
  std::uint32_t count = first_count;
  for (std::uint32_t layer = 0; layer < step; ++layer) {
    count += per_layer(read.address, layer) * scale_;
  }
  return count;
}

std::string Trace::take_result(bool as_json) {
  // Older releases give filler for a probe that did not fire, and name `begin` without its uC.
  const bool is_old = is_old_aiebu();
  std::string python;
  std::string members;
  // Backwards, since key order is not time order.
  for (auto probe = probes_.rbegin(); probe != probes_.rend(); ++probe) {
    if (probe->fired || is_old) {
      const bool names_uc = !is_old && !probe->name.starts_with("jprobe");
      members +=
          (members.empty() ? "\"" : ",\n\"") + probe->name + (names_uc ? ":uc0" : "") + "\": {";
      for (const Read& read : probe->reads) {
        members += (&read == probe->reads.data() ? "\"" : ", \"") + read.variable +
                   "\": " + std::to_string(probe->fired ? value(*probe, read) : 0xfbadcafe);
        python += read.variable + " = " + std::to_string(value(*probe, read)) + "\n";
      }
      members += "}";
    }
    probe->fired = false;
  }
  return members.empty() || !as_json ? python : "{" + members + "}";
}

}  // namespace standin
