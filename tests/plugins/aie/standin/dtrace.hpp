// A strict reader of control-trace files, and a device that answers their probes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace standin {

// "<file>:uc<column>:line<line>" for each entry of the ELF's .dump sections. With
// XRT_STANDIN_OLD_AIEBU, a file is known only by its base name.
using KnownLines = std::set<std::string>;
KnownLines find_lines(const std::string& elf);

class Trace {
public:
  // Throws std::runtime_error for anything outside the grammar.
  Trace(const std::string& text, const KnownLines& known);

  // Begins an execution at this tick count. Returns how many ticks it will take.
  std::uint32_t start(std::uint32_t tick, std::uint32_t scale);
  void fire_one();
  void fire_all();
  // What has fired, as JSON or Python. It is then forgotten. Empty if there is nothing to write.
  std::string take_result(bool as_json);

private:
  struct Read {
    std::string variable;
    std::uint64_t address;  // 0 for a timestamp.
  };
  struct Probe {
    std::string name;
    std::uint32_t step;  // How many layers have run before it.
    std::vector<Read> reads;
    bool fired = false;
  };

  void add_probes(const std::string& head, const std::vector<Read>& reads, const KnownLines& known);
  void read_action(const std::string& line, std::vector<Read>& reads);
  [[nodiscard]] std::uint32_t value(const Probe& probe, const Read& read) const;
  [[nodiscard]] std::uint32_t per_layer(std::uint64_t address, std::uint32_t layer) const;
  [[nodiscard]] std::uint32_t control_of(std::uint64_t address) const;
  [[nodiscard]] std::uint32_t written(std::uint64_t address) const;

  std::vector<Probe> probes_;  // In the order of firing.
  std::map<std::uint64_t, std::uint32_t> registers_;
  std::uint32_t steps_ = 0;
  std::size_t next_ = 0;
  std::uint32_t first_tick_ = 0;
  std::uint32_t scale_ = 1;
};

}  // namespace standin
