#include "dtrace/config.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "dtrace/choices.hpp"
#include "dtrace/json.hpp"

namespace tracebay::aie {
namespace {

constexpr const char* runtime_config_key = "Debug.profiling_runtime_config";
constexpr std::string_view instrumentation_key = "control_instrumentation";

class ConfigReader {
public:
  ConfigReader(const XrtSetting& xrt_setting, const Warn& warn)
      : xrt_setting_(xrt_setting), warn_(warn) {}

  Config read(std::span<const tracebay_arg> section) {
    bool has_own = false;
    for (const tracebay_arg& setting : section) {
      if (std::string_view(setting.key) == "clock_mhz") {
        read_clock(setting);
      } else {
        has_own = read_own(setting) || has_own;
      }
    }
    if (const std::string text = xrt_setting_(runtime_config_key); !trimmed(text).empty()) {
      if (has_own) {
        warn_(std::string(runtime_config_key) + " is ignored in favour of the `aie` section");
      } else {
        read_runtime_config(text);
      }
    }

    config_.is_sequence = !sequence_.empty();
    fall_back_for_mem_tiles();
    if (!config_.is_sequence) {
      config_.start_inference = 0;
      fall_back_for_single_form();
      sequence_ = {single_};
    }
    config_.entries = read_choices(sequence_, points_, warn_);
    return config_;
  }

private:
  // ---- From JSON to texts ----

  void read_clock(const tracebay_arg& setting) {
    double mhz = 0;
    if (setting.type == TRACEBAY_TYPE_INT) {
      mhz = static_cast<double>(setting.value.i);
    } else if (setting.type == TRACEBAY_TYPE_DOUBLE) {
      mhz = setting.value.d;
    } else if (setting.type == TRACEBAY_TYPE_STRING) {
      mhz = static_cast<double>(to_number(trimmed(setting.value.text)).value_or(0));
    }
    if (is_clock_mhz(mhz)) {
      config_.clock_mhz = mhz;
    } else {
      warn_("clock_mhz is ignored: it must be a number from 1 to 100000");
    }
  }

  // The section holds AMD's keys either directly or under their usual parent.
  bool read_own(const tracebay_arg& setting) {
    Json value{.type = Json::Type::other};
    if (setting.type == TRACEBAY_TYPE_JSON) {
      try {
        value = read_json(setting.value.text);
      } catch (const BadInput& error) {
        warn_(in_quotes(setting.key) + " is ignored: " + error.what());
        return false;
      }
    } else if (setting.type == TRACEBAY_TYPE_STRING) {
      value = {.type = Json::Type::string, .text = setting.value.text};
    } else if (setting.type == TRACEBAY_TYPE_INT && setting.value.i >= 0) {
      value = {.type = Json::Type::number, .number = setting.value.u};
    }
    value.key = setting.key;
    return value.key == instrumentation_key ? read_instrumentation(value) : read_key(value);
  }

  void read_runtime_config(const std::string& text) {
    try {
      const Json root = read_json(text);
      if (root.type != Json::Type::object) {
        throw BadInput("it is not a JSON object");
      }
      for (const Json& member : root.children) {
        const std::string key = folded(member.key);
        if (key == instrumentation_key) {
          read_instrumentation(member);
        } else if (key != "event_trace") {
          warn_(std::string(runtime_config_key) + ": unknown key " + in_quotes(member.key));
        }
      }
    } catch (const BadInput& error) {
      warn_(std::string(runtime_config_key) + " is ignored: " + error.what());
    }
  }

  bool read_instrumentation(const Json& object) {
    if (object.type != Json::Type::object) {
      warn_("control_instrumentation is ignored: it is not a JSON object");
      return false;
    }
    for (const Json& member : object.children) {
      read_key(member);
    }
    return true;
  }

  // False for an unknown key.
  bool read_key(const Json& member) {
    const std::string key = folded(member.key);
    if (key == "profile_runs") {
      read_sequence(member);
    } else if (key == input_ports_key) {
      points_.input_ports = text_of(member);
    } else if (key == conflict_points_key) {
      points_.conflicts = text_of(member);
    } else if (key == "start_inference") {
      const auto number = member.whole_number();
      const bool valid = number && *number <= std::numeric_limits<std::int64_t>::max();
      config_.start_inference = valid ? *number : 0;
      if (!valid) {
        warn_("start_inference must be a whole number from 0 up; using 0");
      }
    } else {
      return read_tile_key(member, single_);
    }
    return true;
  }

  bool read_tile_key(const Json& member, TileTexts& texts) {
    const std::string key = folded(member.key);
    if (key == "interface_tile") {
      texts.interface_tile = text_of(member);
    } else if (key == "aie_tile") {
      texts.aie_tile = text_of(member);
    } else if (key == "mem_tile") {
      texts.mem_tile = text_of(member);
    } else {
      warn_(key == input_ports_key || key == conflict_points_key
                ? key + " belongs beside profile_runs, not in an entry of it"
                : "the unknown setting " + in_quotes(member.key) + " is ignored");
      return false;
    }
    return true;
  }

  std::string text_of(const Json& member) {
    if (member.type == Json::Type::string) {
      return folded(member.text);
    }
    warn_(in_quotes(member.key) + " is ignored: it is not a string");
    return {};
  }

  void read_sequence(const Json& value) {
    sequence_.clear();
    if (value.type == Json::Type::string && folded(value.text) == "compute_io_bound") {
      sequence_ = {{"detailed_ddr_read_bandwidth:0", "compute_io_bound"},
                   {"detailed_ddr_read_bandwidth:1"},
                   {"detailed_ddr_write_bandwidth:0"},
                   {"detailed_ddr_write_bandwidth:1"}};
    } else if (value.type != Json::Type::array || value.children.empty()) {
      warn_("profile_runs is ignored: it must be \"compute_io_bound\" or a list of entries" +
            (value.type == Json::Type::string ? ", not " + in_quotes(value.text) : ""));
    } else {
      for (const Json& entry : value.children) {
        read_entry(entry);
      }
    }
  }

  void read_entry(const Json& entry) {
    TileTexts& texts = sequence_.emplace_back();
    if (entry.type != Json::Type::object) {
      warn_("entry " + std::to_string(sequence_.size() - 1) +
            " of profile_runs is not a JSON object, so it measures nothing");
      return;
    }
    for (const Json& member : entry.children) {
      read_tile_key(member, texts);
    }
  }

  // ---- From xrt.ini to texts ----

  std::string ini_text(const std::string& key) {
    return folded(xrt_setting_(("AIE_dtrace_settings." + key).c_str()));
  }

  void fall_back(std::string& text, const char* key) {
    if (text.empty()) {
      text = ini_text(key);
    }
  }

  void fall_back_for_single_form() {
    fall_back(single_.interface_tile, "tile_based_interface_tile_metrics");
    fall_back(single_.aie_tile, "tile_based_aie_metrics");
    if (single_.interface_tile.empty()) {
      single_.interface_tile = "peak_read_bandwidth";
    }
  }

  // As with AMD, these keys all come from the JSON, or all from xrt.ini.
  void fall_back_for_mem_tiles() {
    const bool json_has_any =
        !single_.mem_tile.empty() || !points_.input_ports.empty() || !points_.conflicts.empty() ||
        std::ranges::any_of(sequence_, [](const auto& entry) { return !entry.mem_tile.empty(); });
    for (const auto& [text, key] : {std::pair{&single_.mem_tile, "tile_based_memory_tile_metrics"},
                                    {&points_.input_ports, input_ports_key},
                                    {&points_.conflicts, conflict_points_key}}) {
      if (!json_has_any && sequence_.empty()) {
        fall_back(*text, key);
      } else if (json_has_any && !ini_text(key).empty()) {
        warn_(std::string(key) + " of xrt.ini is ignored, because the JSON has mem tile settings");
      }
    }
  }

  const XrtSetting& xrt_setting_;
  const Warn& warn_;
  Config config_;
  TileTexts single_;
  std::vector<TileTexts> sequence_;
  PointTexts points_;
};

}  // namespace

Config read_config(std::span<const tracebay_arg> section, const XrtSetting& xrt_setting,
                   const Warn& warn) {
  return ConfigReader(xrt_setting, warn).read(section);
}

}  // namespace tracebay::aie
