// What we read: ELFs, and results with the figures that follow from them.
#include <elf.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "dtrace/elf_reader.hpp"
#include "dtrace/figures.hpp"
#include "dtrace/files.hpp"
#include "dtrace/json.hpp"
#include "dtrace/layer_table.hpp"
#include "elf_builder.hpp"
#include "tests/support/catch.hpp"

namespace {

using namespace tracebay::aie;
using namespace aie_test;

std::string describe(const std::string& elf, const std::string& kernel = "DPU") {
  const auto locations = read_elf(elf).find(kernel);
  std::stringbuf stream(elf);
  const auto from_stream = read_elf(stream).find(kernel);
  REQUIRE((locations ? *from_stream == *locations : !from_stream));
  if (!locations) {
    return "absent";
  }
  std::ostringstream text;
  text << locations->problem;
  for (const ProbeGroup& group : locations->groups) {
    text << "[uc" << group.uc << " id" << group.id;
    for (const auto& [file, lines] : group.lines) {
      text << " " << file;
      for (const std::uint64_t line : lines) {
        text << " " << line;
      }
    }
    text << "]";
  }
  return text.str();
}

const std::string usual =
    "[uc0 id0 aie_runtime_control0.asm 8 22 27][uc4 id1 aie_runtime_control1.asm 8 17]";

TEST_CASE("locations come from a plain ELF of either age") {
  CHECK(describe(PlainElf().bytes()) == usual);
  CHECK(describe(PlainElf{dump_json(usual_entries(), true), ".dump.0"}.bytes()) == usual);
}

TEST_CASE("a full ELF has locations for each instance") {
  const std::string one = dump_json({{"aie_runtime_control.asm", 2, 9}});
  const std::string elf =
      full_elf({{"A", "x", one}, {"A", "y", "{"}, {"DPU", "x", PlainElf().dump}});
  CHECK(describe(elf) == usual);
  CHECK(describe(elf, "A:x") == "[uc2 id0 aie_runtime_control.asm 9]");
  CHECK(describe(elf, "A:y").find("malformed JSON") != std::string::npos);
  CHECK(describe(elf, "A:z") == "absent");
}

TEST_CASE("each entry is judged by its own file and column") {
  CHECK(describe(PlainElf{dump_json({{"a/aie_runtime_control.asm", 0, 1},
                                     {"b/aie_runtime_control.asm", 0, 2, "NOP"},
                                     {"aie_runtime_control_x.asm", 0, 3},
                                     {"a/aie_runtime_control.asm", 4, 5},
                                     {"aie_runtime_control7.asm", 4, 6}})}
                     .bytes()) ==
        "[uc0 id0 a/aie_runtime_control.asm 1]"
        "[uc4 id1 aie_runtime_control.asm 5 aie_runtime_control7.asm 6]");
}

TEST_CASE("an unusable ELF says why") {
  const auto says = [](const std::string& elf, const char* problem) {
    return describe(elf).find(problem) != std::string::npos;
  };
  CHECK(says(std::string(100, 'x'), "not a 32-bit"));
  CHECK(says(PlainElf{.section_flags = SHF_COMPRESSED}.bytes(), "compressed"));
  CHECK(says(PlainElf{std::string(1'000'000, '[')}.bytes(), "nested more than 32"));
  CHECK(says(PlainElf{dump_json({{"a{}/aie_runtime_control.asm", 0, 1},
                                 {"aie_runtime_control.asm", 0, 2}})}
                 .bytes(),
             "cannot name the file"));
  const std::string whole = PlainElf().bytes();
  for (std::size_t size = 0; size < whole.size(); size += 7) {
    CHECK(says(whole.substr(0, size), "truncated"));
  }
}

TEST_CASE("debug data past the limit is refused before it is read") {
  // Claims 3 GiB, and holds only its headers.
  struct Huge : std::stringbuf {
    using std::stringbuf::stringbuf;
    pos_type seekoff(off_type, std::ios::seekdir, std::ios::openmode) override { return 3LL << 30; }
  };
  std::string elf = PlainElf().bytes();
  const std::uint32_t size = 2U << 30U;
  std::memcpy(&elf[elf.size() - (2 * sizeof(Elf32_Shdr)) + offsetof(Elf32_Shdr, sh_size)], &size,
              4);
  Huge stream(elf);
  CHECK(read_elf(stream).plain->problem == "its ELF has more than 1 GiB of debug data");
}

Design design_with(const std::string& config, const std::string& clock = "1250") {
  return read_design(R"({"aie_metadata":{"driver_config":{)" + config +
                     R"(},"DeviceData":{"AIEFrequency":)" + clock + "}}}");
}

TEST_CASE("a design's numbers may be strings, and its mem tile rows reserved") {
  const Design design = design_with(R"("reserved_row_start":"2","reserved_num_rows":"1",
      "partition_overlay_start_cols":[4,8])",
                                    R"("1312.5")");
  CHECK(design.clock_mhz.value() == 1312.5);
  CHECK(design.geometry.value().first_mem_row == 2);
  CHECK(design.geometry.value().mem_rows == 1);
  CHECK(design.geometry.value().first_column == 4);
  CHECK(design_with("", "999.5").clock_mhz.value() == 999.5);
  CHECK_FALSE(read_design("{}").clock_mhz);
}

TEST_CASE("a design with an impossible geometry or clock has none") {
  for (const char* config :
       {R"("row_shift":18)", R"("column_shift":20)", R"("column_shift":60)", R"("row_shift":-1)",
        R"("mem_tile_row_start":0)", R"("mem_tile_num_rows":3)", R"("aie_tile_row_start":31)",
        R"("aie_tile_num_rows":0)", R"("aie_tile_row_start":4294967299)"}) {
    CAPTURE(config);
    CHECK_FALSE(design_with(config).geometry);
  }
  for (const char* clock : {"0", "-5", R"("1 GHz")", R"("nan")", "true", "[]"}) {
    CAPTURE(clock);
    CHECK(design_with("", clock).problem.starts_with("AIEFrequency is not a number"));
  }
}

TEST_CASE("PLIO ports") {
  const auto found = read_plio_ports(R"({"plios":[{"column":"3"},{},{"column":4,"channel":"7"}]})");
  REQUIRE(found.size() == 2);
  CHECK((found[0].column == 3 && found[0].channel == 0));
  CHECK((found[1].column == 4 && found[1].channel == 7));
  CHECK_THROWS_AS(read_plio_ports(R"({"plios":[{"column":4,"channel":8}]})"), BadInput);
  CHECK_THROWS_WITH(read_plio_ports("{}"), "it lists no port under \"plios\"");
}

TEST_CASE("any microcontroller may have the begin probe") {
  CHECK(begin_value(read_result(R"({"begin:uc4": {"ts_start": 7}})"), "ts_start").value() == 7);
}

Counter shim(char direction, std::uint32_t channel) {
  return {0, 0, "shim", direction, channel, "r"};
}

Counts core_counts(std::uint64_t total, const std::array<std::uint64_t, 4>& stalls) {
  return {{{0, 3, "core", 0, 0, "total"}, total},
          {{0, 3, "mem", 0, 0, "memory_stall"}, stalls[0]},
          {{0, 3, "mem", 0, 0, "stream_stall"}, stalls[1]},
          {{0, 3, "mem", 0, 0, "cascade_stall"}, stalls[2]},
          {{0, 3, "mem", 0, 0, "lock_stall"}, stalls[3]}};
}

TEST_CASE("acceptance 12: a layer across the timer's wrap") {
  const Result result = read_result(R"({"jprobe:a.asm:uc0:line3": {"_0": 600, "ts_0": 704},
                                        "jprobe:a.asm:uc0:line9": {"ts_0": 4294967000, "_0": 100}})");
  const auto layers = find_layers(result, {{0, {shim('i', 0)}}}, 4294966000);
  REQUIRE(layers.size() == 1);
  CHECK(layers[0].key.name() == "a.asm:9-3");
  CHECK(layers[0].start == 1000);
  CHECK(layers[0].ticks == 1000);
  const auto bytes = Figures(layers[0].counts)["read_bytes"];
  CHECK(bytes.value() == 4000);
  CHECK(bandwidth(bytes, 1000).value() == 4.0);
  CHECK_FALSE(bandwidth(bytes, 0));
}

TEST_CASE("acceptance 13: compute cycles and the verdict") {
  const Figures stalled(core_counts(1000, {50, 100, 0, 450}));
  CHECK(stalled.compute_cycles().value() == 400);
  CHECK((stalled.verdict() == "IO-bound"));
  CHECK((Figures(core_counts(1000, {0, 0, 0, 500})).verdict() == "compute-bound"));
  CHECK(Figures(core_counts(10, {8, 8, 0, 0})).compute_cycles().value() == 0);
  CHECK_FALSE(Figures(core_counts(0, {})).verdict());
  CHECK_FALSE(Figures({}).verdict());
}

// Hidden, since it needs the public traces. test_acceptance.py runs it.
TEST_CASE("acceptance 14: a result file of AMD's", "[.real]") {
  const Result result = read_result(read_file(std::getenv("AIE_RESULT")));
  const auto count = [&](const char* kind) {
    return std::ranges::count_if(result,
                                 [&](auto& probe) { return probe.first.starts_with(kind); });
  };
  CHECK(result.size() == 33);
  CHECK(count("jprobe:") == 25);
  CHECK(count("tracepoint:") == 6);
  CHECK(count("end") == 1);
  CHECK(begin_value(result, "htss").value() == 12379739850550389709U);
  CHECK(result.at("tracepoint:uc0:id6").at("ts5").size() == 5);
}

TEST_CASE("filler is no sample, and half a probe gives no counts") {
  const Result result = read_result(R"({
      "jprobe:a:uc4:line1": {"ts_1": 90, "_0": 1},
      "jprobe:a:uc4:line2": {"ts_1": 4222470910, "_0": 4222470910},
      "jprobe:a:uc4:line3": {"ts_1": 150, "_0": 3},
      "jprobe:b:uc4:line4": {"ts_1": 170, "_0": 4222470910}})");
  const auto layers = find_layers(result, {{1, {shim('i', 0)}}}, 100);
  REQUIRE(layers.size() == 2);
  CHECK(layers[0].key.name() == "a:1-3");
  CHECK(layers[0].start == -10);
  CHECK(layers[0].counts.at(shim('i', 0)) == 2);
  CHECK(layers[1].key.name() == "a:3-b:4");
  CHECK(layers[1].counts.empty());
}

TEST_CASE("a result that is no object, or too deep, is refused") {
  CHECK_THROWS_WITH(read_result("[1]"), "a result is not a JSON object");
  CHECK_THROWS_AS(read_result(R"({"begin": {"a": 1)"), BadInput);
  CHECK_THROWS_WITH(read_result(std::string(33, '[')), "JSON nested more than 32 deep");
}

// Hidden, since it is slow without optimisation. test_results.py runs it.
TEST_CASE("a result with too many values is refused", "[.large]") {
  std::string many = "[";
  for (std::size_t count = 0; count <= max_json_values; ++count) {
    many += "0,";
  }
  CHECK_THROWS_WITH(read_result(many), "more than 2000000 values in one JSON entry");
}

TEST_CASE("result names") {
  const auto name = read_result_name("dtrace_dump_ctx_3_run_12_2026-01-02_03-04-05-000006");
  CHECK((name == ResultName{"2026-01-02_03-04-05-000006", 12, 3}));
  CHECK_FALSE(read_result_name("dtrace_dump_ctx_3_2026-01-02_03-04-05-000006").value().run);
  CHECK_FALSE(read_result_name("dtrace_dump_ctx_3_run_12_copy"));
  CHECK(wall_time_text(1'700'000'000'000'006'999).ends_with("-20-000006"));
}

TEST_CASE("the table averages repeats, and shows no traffic of one channel alone") {
  const LayerKey key{0, {"a", 1}, {"a", 2}};
  LayerTable joined;
  joined.add({key, 0, 900, {{shim('i', 0), 10}, {shim('o', 0), 5}}});
  joined.add({key, 0, 1100, {{shim('i', 0), 30}, {shim('i', 1), 1}}});
  CHECK(joined.rows().empty());
  joined.add({key, 0, 1000, core_counts(1000, {})});
  const Layer row = joined.rows().at(0);
  CHECK(row.ticks == 1000);
  CHECK(Figures(row.counts)["read_bytes"].value() == 8 * (20 + 1));
  CHECK_FALSE(Figures(row.counts)["write_bytes"]);
}

}  // namespace
