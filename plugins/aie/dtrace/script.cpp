#include "dtrace/script.hpp"

#include <array>
#include <charconv>

#include "dtrace/json.hpp"

namespace tracebay::aie {
namespace {

constexpr std::string_view metadata_begin = "# COUNTER_METADATA_BEGIN";
constexpr std::string_view metadata_end = "# COUNTER_METADATA_END";

struct GroupReads {
  const ProbeGroup* group;
  std::vector<const CounterRead*> reads;
};

std::string hex(std::uint64_t value, std::size_t width) {
  std::array<char, 16> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
  return "0x" + std::string(width - std::min(width, text.size()), '0') + text;
}

std::string address_text(std::uint64_t address) { return hex(address, 10); }

// Groups without counters are left out, and so are columns left of the first group.
std::vector<GroupReads> share_out(const TileSetup& setup, std::span<const ProbeGroup> groups) {
  std::vector<GroupReads> shares;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const std::uint32_t end = index + 1 < groups.size() ? groups[index + 1].uc : max_columns;
    GroupReads share{&groups[index]};
    for (const CounterRead& read : setup.reads) {
      if (read.counter.column >= groups[index].uc && read.counter.column < end) {
        share.reads.push_back(&read);
      }
    }
    if (!share.reads.empty()) {
      shares.push_back(std::move(share));
    }
  }
  return shares;
}

std::string metadata_entry(const CounterRead& read) {
  const Counter& counter = read.counter;
  const std::string module = counter.module == "plio" ? "shim" : counter.module;
  const std::string direction =
      counter.direction != 0 ? std::string{'"', counter.direction, '"'} : "null";
  return "{\"col\": " + std::to_string(counter.column) +
         ", \"row\": " + std::to_string(counter.row) + ", \"ctr\": " + std::to_string(read.number) +
         ", \"ch\": " + std::to_string(counter.channel) + R"(, "mod": ")" + module +
         R"(", "dir": )" + direction + R"(, "event": ")" + counter.event + "\"}";
}

std::string metadata_block(const std::vector<GroupReads>& shares) {
  std::string text = "@blockopen\n" + std::string(metadata_begin) + "\n# {\n";
  for (const GroupReads& share : shares) {
    text += "#   \"" + std::to_string(share.group->id) + "\": [\n";
    for (const CounterRead* read : share.reads) {
      text += "#     " + metadata_entry(*read) + (read != share.reads.back() ? ",\n" : "\n");
    }
    text += &share != &shares.back() ? "#   ],\n" : "#   ]\n";
  }
  return text + "# }\n" + std::string(metadata_end) + "\n@blockclose\n";
}

std::string probe_blocks(const GroupReads& share) {
  std::string body = "\n{\n    ts_" + std::to_string(share.group->id) + " = timestamp32()\n";
  for (std::size_t index = 0; index < share.reads.size(); ++index) {
    body += "    _" + std::to_string(index) + " = read_reg(" +
            address_text(share.reads[index]->address) + ")\n";
  }
  std::string text;
  for (const auto& [file, lines] : share.group->lines) {
    text += "jprobe:" + file + ":uc" + std::to_string(share.group->uc) + ":line";
    for (const std::uint64_t line : lines) {
      text += std::to_string(line) + (line != *lines.rbegin() ? "," : "");
    }
    text += body + "}\n\n";
  }
  return text;
}

Counter to_counter(const Json& entry) {
  const auto small_number = [&](const char* key) {
    return static_cast<std::uint32_t>(entry[key].whole_number().value_or(0));
  };
  const std::string& direction = entry["dir"].text;
  const std::string& event = entry["event"].text;
  // AMD names no event where all four counters count running ports.
  return {small_number("col"), small_number("row"),
          entry["mod"].text,   direction.empty() ? '\0' : direction.front(),
          small_number("ch"),  event.empty() ? "r" : event};
}

// The metadata calls PLIO ports what it calls DDR reads. Only they have a packet or clock counter.
void tell_plio_from_ddr(std::vector<Counter>& counters) {
  std::set<std::uint32_t> columns;
  for (const Counter& counter : counters) {
    if (counter.module == "shim" && (counter.event == "t" || counter.event == "c")) {
      columns.insert(counter.column);
    }
  }
  for (Counter& counter : counters) {
    if (counter.module == "shim" && columns.contains(counter.column)) {
      counter.module = "plio";
    }
  }
}

bool numbers_its_reads(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    return consume(line, "_0") && trimmed(line).starts_with('=');
  });
}

}  // namespace

Script write_script(const TileSetup& setup, std::span<const ProbeGroup> groups,
                    std::string marker) {
  Script script{.marker = std::move(marker)};
  const std::vector<GroupReads> shares = share_out(setup, groups);
  script.text = "# Written by Tracebay\n\nbegin\n{\n    ts_start = timestamp32()\n    " +
                script.marker + " = timestamp32()\n";
  for (const auto& [address, value] : setup.writes) {
    script.text += "    write_reg(" + address_text(address) + ", " + hex(value, 8) + ")\n";
  }
  script.text += metadata_block(shares) + "}\n\n";
  for (const GroupReads& share : shares) {
    script.text += probe_blocks(share);
    for (const CounterRead* read : share.reads) {
      script.layout[share.group->id].push_back(read->counter);
    }
    for (const auto& [file, lines] : share.group->lines) {
      if (file != base_name(file)) {
        script.paths.insert(file);
      }
    }
  }
  script.text += "end\n{\n    ts_end = timestamp32()\n}\n";
  return script;
}

Script write_idle_script(std::string marker) {
  return {.text = "begin\n{\n    " + marker + " = timestamp32()\n}\n", .marker = std::move(marker)};
}

Layout read_layout(std::string_view text) {
  const std::size_t begin = text.find(metadata_begin);
  const std::size_t end = text.find(metadata_end, std::min(begin, text.size()));
  if (end == std::string_view::npos) {
    throw BadInput("it has no counter metadata");
  }
  std::string json(text.substr(0, end).substr(begin + metadata_begin.size()));
  std::erase(json, '#');

  Layout layout;
  read_json_pieces(json, 1, [&](Json&& group) {
    if (const auto id = to_number(group.key)) {
      for (const Json& entry : group.children) {
        layout[*id].push_back(to_counter(entry));
      }
    }
  });
  const bool has_numbers = numbers_its_reads(text);
  for (auto& [id, counters] : layout) {
    if (!has_numbers || std::ranges::count(counters, "", &Counter::module) != 0) {
      throw BadInput(
          "its reads are not named _0, _1, ..., or its metadata lacks \"mod\". AMD's plugin writes "
          "both from XRT 2.26 on");
    }
    tell_plio_from_ddr(counters);
  }
  return layout;
}

}  // namespace tracebay::aie
