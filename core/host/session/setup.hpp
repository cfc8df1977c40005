// What a session will do: the outcome of flags, the environment and the configuration.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/host/loader/selection.hpp"
#include "core/host/session/config.hpp"

namespace tracebay::session {

inline constexpr const char* backends_variable = "TRACEBAY_BACKENDS";
inline constexpr const char* config_variable = "TRACEBAY_CONFIG";
inline constexpr const char* output_variable = "TRACEBAY_OUTPUT";

// What the caller asked for itself, which beats the environment.
struct Request {
  struct Value {
    std::optional<std::string> text;
    std::string origin;
  };
  Value backends;
  Value config;
  std::vector<Override> overrides;
};

struct Setup {
  Config config;
  std::vector<loader::Selected> backends;
  std::vector<loader::Skipped> skipped;
};

// Throws an invalid argument that names the setting at fault.
Setup make_setup(const Request& request, const std::string& library_folder);

void warn_of_skipped(const Setup& setup);

}  // namespace tracebay::session
