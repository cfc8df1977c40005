#include "dtrace/design.hpp"

#include <charconv>

#include "dtrace/json.hpp"
#include "dtrace/text.hpp"

namespace tracebay::aie {
namespace {

std::optional<double> to_clock_mhz(const Json& value) {
  auto mhz = static_cast<double>(value.number);
  if (const std::string_view text = trimmed(value.text); !text.empty()) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), mhz);
    mhz = end == text.data() + text.size() ? mhz : 0;
  }
  return is_clock_mhz(mhz) ? std::optional(mhz) : std::nullopt;
}

// A wrong address would write to a register that the design relies on.
std::optional<Geometry> to_geometry(const Json& config) {
  bool is_valid = true;
  const auto take = [&](std::uint32_t& member, const Json& value) {
    if (value.type != Json::Type::null) {
      const auto number = value.whole_number();
      is_valid = is_valid && number && *number <= UINT8_MAX;
      member = static_cast<std::uint32_t>(number.value_or(0));
    }
  };
  Geometry geometry;
  take(geometry.column_shift, config["column_shift"]);
  take(geometry.row_shift, config["row_shift"]);
  // Older designs call the mem tiles' rows reserved.
  take(geometry.first_mem_row, config["reserved_row_start"]);
  take(geometry.mem_rows, config["reserved_num_rows"]);
  take(geometry.first_mem_row, config["mem_tile_row_start"]);
  take(geometry.mem_rows, config["mem_tile_num_rows"]);
  take(geometry.first_core_row, config["aie_tile_row_start"]);
  take(geometry.core_rows, config["aie_tile_num_rows"]);
  if (const auto& starts = config["partition_overlay_start_cols"].children; !starts.empty()) {
    take(geometry.first_column, starts.front());
  }

  constexpr std::uint32_t offset_bits = 20;
  is_valid = is_valid && geometry.row_shift >= offset_bits &&
             geometry.column_shift > geometry.row_shift && geometry.column_shift <= 32 &&
             (geometry.first_mem_row >= 1 || geometry.mem_rows == 0) &&
             geometry.first_core_row >= std::max(1U, geometry.first_mem_row + geometry.mem_rows) &&
             geometry.core_rows >= 1 &&
             geometry.first_core_row + geometry.core_rows <=
                 1U << (geometry.column_shift - geometry.row_shift);
  return is_valid ? std::optional(geometry) : std::nullopt;
}

}  // namespace

Design read_design(std::string_view metadata) {
  Design design;
  try {
    // The members of "aie_metadata".
    read_json_pieces(metadata, 2, [&](Json&& member) {
      if (member.key == "driver_config") {
        design.geometry = to_geometry(member);
      } else if (const Json& clock = member["AIEFrequency"];
                 member.key == "DeviceData" && clock.type != Json::Type::null) {
        design.clock_mhz = to_clock_mhz(clock);
        design.problem = design.clock_mhz ? "" : "AIEFrequency is not a number from 1 to 100000";
      }
    });
  } catch (const BadInput& error) {
    design.problem = error.what();
  }
  return design;
}

std::vector<PlioPort> read_plio_ports(std::string_view text) {
  const Json root = read_json(text);
  std::vector<PlioPort> ports;
  for (const Json& entry : root["plios"].children) {
    if (entry["column"].type == Json::Type::null) {
      continue;
    }
    const auto column = entry["column"].whole_number();
    const auto channel =
        entry["channel"].type == Json::Type::null ? 0 : entry["channel"].whole_number();
    if (!column || !channel || *channel > highest_plio_channel) {
      throw BadInput("a port needs a whole number as its column, and a channel from 0 to 7");
    }
    ports.push_back({*column, static_cast<std::uint32_t>(*channel)});
  }
  if (ports.empty()) {
    throw BadInput("it lists no port under \"plios\"");
  }
  return ports;
}

}  // namespace tracebay::aie
