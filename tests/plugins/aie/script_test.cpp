// From a configuration to scripts, and to the inferences that get them.
#include <map>

#include "dtrace/config.hpp"
#include "dtrace/json.hpp"
#include "dtrace/script.hpp"
#include "dtrace/selection.hpp"
#include "elf_builder.hpp"
#include "tests/support/catch.hpp"

namespace {

using namespace tracebay::aie;
using Settings = std::map<std::string, std::string>;

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

struct Configured {
  explicit Configured(const std::string& members, Settings settings = {},
                      const std::vector<tracebay_arg>& section = {},
                      const Partition& partition = {8}) {
    if (!members.empty()) {
      settings["Debug.profiling_runtime_config"] =
          R"({"control_instrumentation":{)" + members + "}}";
    }
    const Warn warn = [&](const std::string& text) { warnings += text + "\n"; };
    config = read_config(section, [&](const char* key) { return settings[key]; }, warn);
    for (const Metrics& metrics : config.entries) {
      tiles.push_back(set_up_tiles(metrics, partition, warn));
    }
  }

  // What an entry writes to an address, or -1.
  [[nodiscard]] std::int64_t at(std::uint64_t address, std::size_t entry = 0) const {
    const auto& writes = tiles.at(entry).writes;
    const auto found = std::ranges::find(writes, address, &RegisterWrite::address);
    return found != writes.end() ? std::int64_t{found->value} : -1;
  }

  Config config;
  std::vector<TileSetup> tiles;
  std::string warnings;
};

constexpr std::uint64_t mem_tile(std::uint64_t column, std::uint64_t offset) {
  return (column << 25U) + (1U << 20U) + offset;
}

const std::string ports = R"("mem_tile":"input_ports","memory_tile_input_ports":)";
const std::string conflicts = R"("mem_tile":"memory_conflicts","memory_tile_conflict_points":)";

constexpr std::uint64_t interface_tile(std::uint64_t column, std::uint64_t offset) {
  return (column << 25U) + offset;
}

TEST_CASE("each interface set programs its ports and events") {
  const auto [set, selection, first, second] =
      GENERATE(table<std::string, std::int64_t, std::int64_t, std::int64_t>({
          {"ddr_bandwidth", 0x25230905, 0x8a8a8686, 0x92928e8e},
          {"read_bandwidth", 0x25230905, 0x8a8a8686, 0x92928e8e},
          {"all:write_bandwidth:1", 0x25230905, 0x8a8a8686, 0x92928e8e},
          {"peak_read_bandwidth", 0x0905, 0x87878686, 0x8b8b8a8a},
          {" Peak_Write_Bandwidth ", 0x2523, 0x87878686, 0x8b8b8a8a},
          {"detailed_ddr_read_bandwidth", 0x05, 0x1c1c8686, 0x20202424},
          {"detailed_ddr_read_bandwidth : 1", 0x09, 0x1d1d8686, 0x21212525},
          {"detailed_ddr_write_bandwidth:0", 0x23, 0x1a1a8686, 0x22221e1e},
          {"detailed_ddr_write_bandwidth:1", 0x25, 0x1b1b8686, 0x23231f1f},
      }));
  const Configured configured(R"("Interface_Tile ":")" + set + '"');
  CHECK(configured.warnings.empty());
  CHECK(configured.tiles[0].writes.size() == 56);
  CHECK(configured.at(0xe03ff00) == selection);
  CHECK(configured.at(0xe031000) == first);
  CHECK(configured.at(0xe03100c) == second);
}

TEST_CASE("interface sets take AMD's forms for columns and channels") {
  const auto [text, selections] = GENERATE(table<std::string, std::vector<std::int64_t>>({
      {"3:peak_read_bandwidth", {-1, -1, -1, 0x905, -1}},
      {"1:3:peak_write_bandwidth:0:1", {-1, 0x2523, 0x2523, 0x2523, -1}},
      {"all:peak_read_bandwidth:0:1", {0x905, 0x905, 0x905, 0x905, 0x905}},
      {"0:1:detailed_ddr_read_bandwidth:1:1; 4:detailed_ddr_write_bandwidth:1;",
       {9, 9, -1, -1, 0x25}},
      {"2:off;1:3:peak_write_bandwidth;all:peak_read_bandwidth",
       {0x905, 0x2523, -1, 0x2523, 0x905}},
  }));
  const Configured configured(R"("interface_tile":")" + text + '"', {}, {}, {5});
  CAPTURE(text);
  CHECK(configured.warnings.empty());
  for (std::uint64_t column = 0; column < selections.size(); ++column) {
    CHECK(configured.at(interface_tile(column, 0x3ff00)) == selections[column]);
  }
}

Configured with_plio(const std::string& text, std::uint32_t first_column = 0) {
  return Configured(R"("interface_tile":")" + text + '"', {}, {},
                    {4, {.first_column = first_column}, {{2, 1}, {2, 0}, {2, 1}, {2, 7}, {5, 4}}});
}

TEST_CASE("plio_read_bandwidth programs the south ports that the design lists") {
  const Configured both = with_plio("2:plio_read_bandwidth:7:0");
  CHECK(both.warnings.empty());
  CHECK(both.tiles[0].writes.size() == 9);
  CHECK(both.at(interface_tile(2, 0x3ff00)) == 0x0209);
  CHECK(both.at(interface_tile(2, 0x31000)) == 0x87878686);
  CHECK(both.at(interface_tile(2, 0x3100c)) == 0x8a8a0000);
  CHECK(both.at(interface_tile(2, 0x31014)) == 0x88868b8b);

  const Configured shifted = with_plio("ddr_bandwidth;plio_read_bandwidth", 2);
  CHECK(has(shifted.warnings, "two of its ports only; measuring channels 1 and 0"));
  CHECK(shifted.at(interface_tile(0, 0x3ff00)) == 0x0203);
  CHECK(shifted.at(interface_tile(1, 0x3ff00)) == 0x25230905);
  CHECK(shifted.at(interface_tile(3, 0x3ff00)) == 0x06);
  CHECK(shifted.at(interface_tile(3, 0x3100c)) == 0);
  CHECK(shifted.at(interface_tile(3, 0x31014)) == 0x88860000);

  CHECK(has(with_plio("plio_read_bandwidth").warnings, "column 5 is outside the partition"));
  CHECK(has(with_plio("2:plio_read_bandwidth", 3).warnings, "column 2 is outside the partition"));
  CHECK(has(with_plio("2:plio_read_bandwidth:3").warnings, "no port in the chosen columns"));

  const auto groups = read_locations(aie_test::dump_json(aie_test::usual_entries()));
  const Script script = write_script(shifted.tiles[0], groups, "mark");
  CHECK_FALSE(has(script.text, "plio"));
  CHECK((read_layout(script.text) == script.layout));
}

TEST_CASE("memory_conflicts takes counter 4, beside another mem tile set") {
  const Configured configured(R"("mem_tile":"memory_conflicts;1:2:output_channels_details",
      "memory_tile_conflict_points":"{1,1:all}, {5,2:3},{6,1:}")");
  CHECK(configured.warnings.empty());
  CHECK(configured.tiles[0].writes.size() == 56 + 16 + 9);
  CHECK(configured.at(mem_tile(1, 0x94514)) == 0xff);
  CHECK(configured.at(mem_tile(1, 0x91030)) == 0);
  CHECK(configured.at(mem_tile(1, 0x9100c)) == 0x6f6f);
  CHECK(configured.at(mem_tile(1, 0x91000)) == 0x27272b2b);
  CHECK(configured.at(mem_tile(5, 0x194514)) == 0x08);
  CHECK(configured.at(mem_tile(6, 0x94514)) == 0xff);
}

TEST_CASE("the mem tile keys come all from the JSON, or all from xrt.ini") {
  const Settings ini{{"AIE_dtrace_settings.tile_based_memory_tile_metrics",
                      "all:input_ports;all:memory_conflicts"},
                     {"AIE_dtrace_settings.memory_tile_input_ports", "{0,1:1}"},
                     {"AIE_dtrace_settings.memory_tile_conflict_points", "{0,1:2}"}};
  const Configured from_ini(R"("aie_tile":"off")", ini);
  CHECK(from_ini.warnings.empty());
  CHECK(from_ini.tiles[0].writes.size() == 56 + 3 + 3);

  const Configured mixed(
      GENERATE(R"("mem_tile":"input_ports")", R"("memory_tile_input_ports":"{1,1:1}")",
               R"("profile_runs":[{"mem_tile":"input_ports"}])"),
      ini);
  CHECK(has(mixed.warnings, "memory_tile_input_ports of xrt.ini is ignored"));
  CHECK(std::ranges::count(mixed.tiles[0].reads, 1U, [](auto& read) { return read.counter.row; }) ==
        0);
}

TEST_CASE("a design without mem tiles, or with one row of cores, gets no writes beyond them") {
  const Configured configured(
      R"("interface_tile":"off","aie_tile":"compute_io_bound","mem_tile":"output_channels_details")",
      {}, {}, {8, {.mem_rows = 0, .first_core_row = 1, .core_rows = 1}});
  CHECK(has(configured.warnings, "the design has no mem tiles"));
  CHECK(configured.tiles[0].writes.size() == 24);
  CHECK(configured.at(0x137504) == 0x16161515);
}

TEST_CASE("a bad setting warns and leaves the rest") {
  const auto [members, warning, writes] = GENERATE(table<std::string, std::string, std::size_t>({
      {R"("interface_tile":"nope")", "unknown metric set 'nope'", 0},
      {R"("interface_tile":7)", "not a string", 56},
      {R"("interface_tile":"detailed_ddr_read_bandwidth:2")", "from 0 to 1", 56},
      {R"("interface_tile":"6:9:ddr_bandwidth")", "column 9 is outside the partition", 14},
      {R"("interface_tile":"5:3:ddr_bandwidth")", "unknown metric set '5:3:ddr", 0},
      {R"("interface_tile":"ddr_bandwidth:0:1:2")", "unknown metric set", 0},
      {R"("interface_tile":"ddr_bandwidth;peak_read_bandwidth")", "have a set already", 56},
      {R"("interface_tile":"detailed_ddr_read_bandwidth:0:1")", "one channel at a time", 56},
      {R"("mem_tile":"memory_conflicts")", "needs memory_tile_conflict_points", 56},
      {R"("memory_tile_conflict_points":"{0,1:all}")", "does not have memory_conflicts", 56},
      {R"("memory_tile_input_ports":"{0,1:1}")", "does not have input_ports", 56},
      {conflicts + R"("{0,1:all},{0,1")", "needs memory_tile_conflict_points", 56},
      {conflicts + R"("{0,1:8},{0,2:7}")", "'{0,1:8}' is ignored; the bank", 59},
      {conflicts + R"("{0,1:1},{0,1:2}")", "'{0,1:2}' is ignored; a tile has one", 59},
      {conflicts + R"("{0,1:1},{all:2}")", "'{0,1:1}' is ignored; a tile has one", 104},
      {conflicts + R"("{0,3:1},{7,2:1}")", "{0,3} is ignored", 59},
      {conflicts + R"("{8,1:1}")", "columns 0 to 7 and rows 1 to 2", 56},
      {R"("profile_runs":[{"memory_tile_conflict_points":"{all:}"}])", "belongs beside", 0},
      {R"("aie_tile":"heat_map")", "aie_tile: unknown", 56},
      {R"("mem_tile":"output_channels_details:6")", "from 0 to 5", 120},
      {R"("mem_tile":"8:output_channels_details")", "outside the partition", 56},
      {R"("mem_tile":"input_ports")", "needs memory_tile_input_ports", 56},
      {ports + R"("{0,1:1},{8,1:1}")", "no input port is measured", 56},
      {ports + R"("{0,1:1},{0,1:3}")", "port 3 of column 0", 59},
      {ports + R"("{0,1:1},{0,1:2},{0,2:1}")", "once each", 62},
      {R"("memory_tile_input_ports":"{0,1:1}","mem_tile":"output_channels_details")",
       "does not have input_ports", 120},
      {R"("memory_tile_input_ports":"{0,1:1}","mem_tile":"input_ports;mm2s_channels_details")",
       "share", 59},
      {R"("profile_runs":[])", "profile_runs is ignored", 56},
      {R"("profile_runs":[3])", "entry 0", 0},
      {R"("profile_runs":[{"memory_tile_input_ports":"{0,1:1}"}])", "belongs beside", 0},
      {R"("profile_runs":[{"interface_tile":"x","aie_tile":"compute_io_bound"}])", "'x'", 47},
      {R"("start_inference":-1)", "start_inference", 56},
      {R"("start_inference":18446744073709551615)", "start_inference", 56},
      {R"("colour":"red")", "'colour'", 56},
      {R"("aie_tile":"compute_io_bound",)", "malformed JSON", 56},
      {R"("aie_tile":)" + std::string(100'000, '['), "nested more than 32", 56},
  }));
  const Configured configured(members);
  CAPTURE(members.substr(0, 100), configured.warnings);
  CHECK(has(configured.warnings, warning));
  CHECK(configured.tiles.at(0).writes.size() == writes);
}

TEST_CASE("mem tile sets cover one column or all, in any entry") {
  const Configured configured(R"("memory_tile_input_ports":"{2,1:2}, {2,9:1}", "profile_runs":[
      {"mem_tile":"3:mm2s_channels_details:5"}, {"mem_tile":":output_channels_details"},
      {"mem_tile":"all:output_channels_details:1;2:output_channels_details:4"},
      {"mem_tile":"input_ports"}, {}])");
  CHECK(configured.warnings.empty());
  CHECK(configured.tiles[0].writes.size() == 8);
  CHECK(configured.at(mem_tile(3, 0xa06a0)) == 0x50000);
  CHECK(configured.tiles[1].writes.size() == 64);
  CHECK(configured.at(mem_tile(7, 0xa06a0), 2) == 0x10000);
  CHECK(configured.at(mem_tile(2, 0xa06a0), 2) == 0x40000);
  CHECK(configured.at(mem_tile(2, 0x91000), 3) == 0x59595858);
  CHECK(configured.at(mem_tile(2, 0x91004), 3) == 0x55555454);
  CHECK(configured.at(mem_tile(2, 0x9102c), 3) == 0);
  CHECK(configured.tiles[4].writes.empty());
}

TEST_CASE("the single form falls back to xrt.ini, and a sequence does not") {
  const Settings ini{
      {"AIE_dtrace_settings.tile_based_interface_tile_metrics", "all:peak_write_bandwidth"},
      {"AIE_dtrace_settings.tile_based_aie_metrics", "all:compute_io_bound"},
      {"AIE_dtrace_settings.tile_based_memory_tile_metrics", "all:output_channels_details"}};
  const Configured fallen_back(R"("interface_tile":"")", ini);
  CHECK(fallen_back.at(0x3ff00) == 0x2523);
  CHECK(fallen_back.tiles[0].writes.size() == 56 + 47 + 64);
  CHECK(Configured(R"("interface_tile":"off","mem_tile":"off")", ini).tiles[0].writes.size() == 47);
  CHECK(Configured(R"("profile_runs":[{}])", ini).tiles[0].writes.empty());
}

TEST_CASE("our own section wins, with or without AMD's parent key") {
  const auto own =
      GENERATE(tracebay_arg{"aie_tile", TRACEBAY_TYPE_STRING, 0, {.text = "compute_io_bound"}},
               tracebay_arg{"control_instrumentation",
                            TRACEBAY_TYPE_JSON,
                            0,
                            {.text = R"({"aie_tile":"compute_io_bound"})"}});
  const Configured configured(R"("interface_tile":"off")", {},
                              {own, {"clock_mhz", TRACEBAY_TYPE_DOUBLE, 0, {.d = 1250.5}}});
  CHECK(configured.tiles[0].writes.size() == 103);
  CHECK(configured.config.clock_mhz.value() == 1250.5);
  CHECK(has(configured.warnings, "in favour of the `aie` section"));

  const Configured zero("", {}, {{"clock_mhz", TRACEBAY_TYPE_INT, 0, {.i = 0}}});
  CHECK_FALSE(zero.config.clock_mhz);
  CHECK(has(zero.warnings, "clock_mhz"));
}

TEST_CASE("a byte order mark, CRLF and another plugin's section are fine") {
  const Configured configured("",
                              {{"Debug.profiling_runtime_config",
                                "\xef\xbb\xbf{\"event_trace\":{},\r\n\"Control_Instrumentation\":"
                                "{\"PROFILE_RUNS\":\" Compute_IO_Bound\"}}\r\n"}});
  CHECK(configured.warnings.empty());
  CHECK(configured.tiles.size() == 4);
}

TEST_CASE("a script's metadata reads back, and leaves out groups without counters") {
  const auto groups = read_locations(aie_test::dump_json(aie_test::usual_entries()));
  const Configured configured(R"("profile_runs":[{"aie_tile":"compute_io_bound"},
                                                 {"interface_tile":"peak_read_bandwidth"}])");
  const Script cores = write_script(configured.tiles[0], groups, "mark");
  CHECK(cores.layout.size() == 1);
  CHECK_FALSE(has(cores.text, "uc4"));
  CHECK((read_layout(cores.text) == cores.layout));

  const Script right = write_script(configured.tiles[1], std::span(groups).subspan(1), "mark");
  CHECK(right.layout.at(1).size() == 16);
  CHECK(right.layout.at(1).front().column == 4);
  CHECK((read_layout(right.text) == right.layout));
  CHECK_THROWS_AS(read_layout(write_idle_script("mark").text), BadInput);
}

TEST_CASE("start_inference shifts a sequence, and skips nothing in the single form") {
  Selection selection(Configured(R"("profile_runs":[{},{}],"start_inference":" 1")").config);
  CHECK(selection.unreached() == "1, 2");
  CHECK_FALSE(selection.entry_of(selection.take()));
  selection.give_back(selection.take());
  CHECK(selection.entry_of(selection.take()).value() == 0);
  CHECK(selection.unreached() == "2");
  CHECK_FALSE(selection.entry_of(3));
  CHECK(selection.is_first_past_the_list(3));
  CHECK_FALSE(selection.is_first_past_the_list(4));

  const Selection single(Configured(R"("start_inference":5)").config);
  CHECK(single.entry_of(0).value() == 0);
  CHECK(single.inference_of(0) == 0);
  CHECK(single.unreached().empty());
}

}  // namespace
