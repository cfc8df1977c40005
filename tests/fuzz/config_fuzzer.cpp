// Any bytes give a configuration or an invalid argument, and what is handed to child processes
// reads back as the same configuration.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/host/session/config.hpp"
#include "core/support/error.hpp"

namespace {

using tracebay::session::Config;
using tracebay::session::parse_config;

void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Config config;
  try {
    config = parse_config({reinterpret_cast<const char*>(data), size}, "input");
  } catch (const tracebay::Error& error) {
    require(error.status() == TRACEBAY_INVALID_ARGUMENT);
    require(std::string_view(error.what()).starts_with("input: "));
    return 0;
  }
  require(config.memory_budget >= std::size_t{1} << 20U);
  require(config.memory_budget <= std::size_t{4096} << 20U);
  if (config.json.size() <= Config::max_size) {
    const Config again = parse_config(config.json, "again");
    require(again.json == config.json && again.kinds == config.kinds &&
            again.memory_budget == config.memory_budget && again.backends == config.backends &&
            again.sections.size() == config.sections.size());
  }
  return 0;
}
