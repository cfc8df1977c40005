#include "core/host/session/config.hpp"

#include <string>

#include "core/support/error.hpp"
#include "tests/support/catch.hpp"

using tracebay::session::Config;
using tracebay::session::parse_config;

namespace {

std::string error_of(const std::string& text) {
  try {
    parse_config(text, "c.json");
  } catch (const tracebay::Error& error) {
    CHECK(error.status() == TRACEBAY_INVALID_ARGUMENT);
    return error.what();
  }
  return "no error";
}

bool wants(const Config& config, unsigned kind) {
  return (config.kinds & TRACEBAY_KIND_BIT(kind)) != 0;
}

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) {
    bytes += {letter, '\0'};
  }
  return bytes;
}

}  // namespace

TEST_CASE("by default every kind but overhead is recorded, in 16 MB") {
  const Config config = parse_config(" \n", "c.json");
  CHECK(wants(config, TRACEBAY_KIND_KERNEL));
  CHECK(wants(config, TRACEBAY_KIND_DRIVER));
  CHECK_FALSE(wants(config, TRACEBAY_KIND_OVERHEAD));
  CHECK(config.memory_budget == std::size_t{16} << 20U);
}

TEST_CASE("a configuration reads the same however it was saved") {
  const std::string plain = R"({"activities": ["kernel", "api"], "memory_budget_mb": 3})";
  const std::string text = GENERATE_COPY(
      std::string(plain), "\xef\xbb\xbf" + plain, utf16(plain),
      std::string(
          "{\r\n\" Activities \": [\" KERNEL\", \"Api \"],\r\n\"MEMORY_BUDGET_MB\": 3.0}\r\n"),
      std::string("// mine\n{\"activities\": \"kernel, api\", \"memory_budget_mb\": \" 3\"}"));
  const Config config = parse_config(text, "c.json");
  CHECK(wants(config, TRACEBAY_KIND_KERNEL));
  CHECK(wants(config, TRACEBAY_KIND_RUNTIME));
  CHECK(wants(config, TRACEBAY_KIND_DRIVER));
  CHECK_FALSE(wants(config, TRACEBAY_KIND_COPY));
  CHECK(config.memory_budget == std::size_t{3} << 20U);
  CHECK(parse_config(config.json, "again").kinds == config.kinds);
}

TEST_CASE("a key that names its unit takes other units too") {
  const Config config = parse_config(
      R"({"memory_budget_mb": "1G", "min_free_mb": "1.5 GiB", "stop_wait_ms": "5s"})", "c.json");
  CHECK(config.memory_budget == std::size_t{1} << 30U);
  CHECK(config.min_free == std::uint64_t{1536} << 20U);
  CHECK(config.stop_wait == std::chrono::seconds(5));
}

TEST_CASE("a backend's section arrives typed") {
  const Config config = parse_config(
      R"({"Xyz": {"A ": true, "b": -2, "c": 18446744073709551615, "d": 0.5, "e": " Text", "f": [1]}})",
      "c.json");
  const auto& settings = config.sections.at("xyz");
  REQUIRE(settings.size() == 6);
  CHECK(settings[0].key == "a");
  CHECK(settings[0].type == TRACEBAY_TYPE_BOOL);
  CHECK(settings[1].as_arg().value.i == -2);
  CHECK(settings[2].as_arg().value.u == UINT64_MAX);
  CHECK(settings[3].type == TRACEBAY_TYPE_DOUBLE);
  CHECK(std::string(settings[4].as_arg().value.text) == " Text");
  CHECK(settings[5].type == TRACEBAY_TYPE_JSON);
  CHECK(settings[5].text == "[1]");
}

TEST_CASE("a fault is named, with its place") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {R"({"activites": ["kernel"]})", "c.json: unknown key 'activites'"},
      {R"({"activities": ["kernel", "kernal"]})", "activities[1]: unknown activity 'kernal'"},
      {R"({"activities": [3]})", "activities[0]: expected a name"},
      {R"({"memory_budget_mb": 0})", "memory_budget_mb: expected a whole number from 1 to 4096"},
      {R"({"memory_budget_mb": 1.5})", "not 1.5"},
      {R"({"memory_budget_mb": "lots"})", "expected a size, such as 256M or 2G, not 'lots'"},
      {R"({"memory_budget_mb": 1e999})", "overflow"},
      {R"({"stop_wait_ms": -1})", "stop_wait_ms: expected a whole number from 0 to 600000"},
      {R"({"stop_wait_ms": "1h"})", "from 0 to 600000, not 3600000"},
      {R"({"backends": "a", "Backends": "b"})", "\"Backends\" is given twice"},
      {"{\n\"activities\": [\"kernel\",]}", "line 2, column 25"},
      {"[1]", "expected a JSON object"},
      {std::string(100'000, '['), "nested more than 32 levels"},
      {std::string(Config::max_size + 1, ' '), "at most 1 MiB"},
  }));
  const std::string error = error_of(text);
  INFO(error);
  CHECK(error.find(expected) != std::string::npos);
}
