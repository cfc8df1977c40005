#include "core/host/session/handoff.hpp"

#include <array>

#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::session {

std::string Handoff::encode() const {
  return join({std::to_string(recorder_pid), std::to_string(start_at), std::to_string(stop_at),
               std::to_string(launched_at), std::to_string(min_free), name_prefix, status_pipe},
              ",");
}

std::optional<Handoff> Handoff::from_environment() {
  const std::string text = environment(handoff_variable);
  std::string_view rest = text;
  std::array<std::string_view, 6> parts;
  for (std::string_view& part : parts) {
    const std::size_t comma = rest.find(',');
    if (comma == std::string_view::npos) {
      return std::nullopt;
    }
    part = rest.substr(0, comma);
    rest.remove_prefix(comma + 1);
  }
  return Handoff{whole_number<std::int64_t>(parts[0]).value_or(0),
                 whole_number<std::uint64_t>(parts[1]).value_or(0),
                 whole_number<std::uint64_t>(parts[2]).value_or(0),
                 whole_number<std::uint64_t>(parts[3]).value_or(0),
                 whole_number<std::uint64_t>(parts[4]).value_or(0),
                 std::string(parts[5]),
                 std::string(rest)};
}

}  // namespace tracebay::session
