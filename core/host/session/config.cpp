#include "core/host/session/config.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/support/config_text.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/support/units.hpp"

namespace tracebay::session {
namespace {

using Json = nlohmann::json;

constexpr std::uint32_t max_budget_mb = 4096;
constexpr std::uint32_t max_min_free_mb = 1U << 30U;
constexpr std::uint32_t max_stop_wait_ms = 600'000;
constexpr std::uint32_t max_trigger_limit = 10'000;
constexpr std::chrono::nanoseconds min_keep = std::chrono::seconds(1);
constexpr std::uint64_t min_keep_size = 1U << 20U;

constexpr std::array<std::pair<std::string_view, std::uint64_t>, 12> activities{{
    {"kernel", TRACEBAY_KIND_BIT(TRACEBAY_KIND_KERNEL)},
    {"copy", TRACEBAY_KIND_BIT(TRACEBAY_KIND_COPY)},
    {"fill", TRACEBAY_KIND_BIT(TRACEBAY_KIND_FILL)},
    {"memory", TRACEBAY_KIND_BIT(TRACEBAY_KIND_MEMORY)},
    {"runtime", TRACEBAY_KIND_BIT(TRACEBAY_KIND_RUNTIME)},
    {"driver", TRACEBAY_KIND_BIT(TRACEBAY_KIND_DRIVER)},
    {"api", TRACEBAY_KIND_BIT(TRACEBAY_KIND_RUNTIME) | TRACEBAY_KIND_BIT(TRACEBAY_KIND_DRIVER)},
    {"sync", TRACEBAY_KIND_BIT(TRACEBAY_KIND_SYNC)},
    {"communication", TRACEBAY_KIND_BIT(TRACEBAY_KIND_COMMUNICATION)},
    {"overhead", TRACEBAY_KIND_BIT(TRACEBAY_KIND_OVERHEAD)},
    {"counter", TRACEBAY_KIND_BIT(TRACEBAY_KIND_COUNTER)},
    {"all", Config::all_kinds},
}};

std::string shown(const Json& value) {
  constexpr std::size_t most = 60;
  const std::string text = value.dump();
  return text.size() > most ? text.substr(0, most) + "..." : text;
}

Error bad_value(const std::string& place, const std::string& expected, const Json& value) {
  return invalid_argument(concat(place, ": expected ", expected, ", not ", shown(value)));
}

// A parser would keep the last of two equal keys without a word, and nests without limit.
class StructureCheck {
public:
  explicit StructureCheck(const std::string& origin) : origin_(origin) {}

  bool operator()(int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > Config::max_depth) {
      throw invalid_argument(concat(origin_, ": nested more than ",
                                    std::to_string(Config::max_depth), " levels deep"));
    }
    if (event == Json::parse_event_t::object_start) {
      keys_.emplace_back();
    } else if (event == Json::parse_event_t::object_end) {
      keys_.pop_back();
    } else if (event == Json::parse_event_t::key &&
               !keys_.back().insert(trimmed_lower(parsed.get_ref<const std::string&>())).second) {
      throw invalid_argument(concat(origin_, ": the key ", shown(parsed), " is given twice"));
    }
    return true;
  }

private:
  const std::string& origin_;
  std::vector<std::set<std::string>> keys_;
};

Json parse_json(std::string_view text, const std::string& origin) {
  try {
    return Json::parse(text, StructureCheck(origin), true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw invalid_argument(concat(origin, ": ", what.substr(what.find(' ') + 1, 300)));
  }
}

// A list of strings, or one string with commas. Each word comes with its place.
std::vector<std::pair<std::string, std::string>> words_of(const Json& value,
                                                          const std::string& place) {
  std::vector<std::pair<std::string, std::string>> words;
  const auto add = [&](const Json& item, const std::string& item_place) {
    if (!item.is_string()) {
      throw bad_value(item_place, "a name or a list of names", item);
    }
    for (const std::string& part : split(trimmed(item.get_ref<const std::string&>()), ',')) {
      words.emplace_back(trimmed_lower(part), item_place);
    }
  };
  if (!value.is_array()) {
    add(value, place);
  }
  for (std::size_t index = 0; value.is_array() && index < value.size(); ++index) {
    add(value[index], concat(place, "[", std::to_string(index), "]"));
  }
  return words;
}

std::uint64_t kinds_of(const Json& value, const std::string& place) {
  std::uint64_t kinds =
      TRACEBAY_KIND_BIT(TRACEBAY_KIND_OTHER) | TRACEBAY_KIND_BIT(TRACEBAY_KIND_RANGE);
  for (const auto& [word, word_place] : words_of(value, place)) {
    std::uint64_t bits = 0;
    std::vector<std::string> known;
    for (const auto& [name, name_bits] : activities) {
      bits |= name == word ? name_bits : 0;
      known.emplace_back(name);
    }
    if (bits == 0) {
      throw invalid_argument(
          concat(word_place, ": unknown activity '", word, "'; use ", join(known, ", ")));
    }
    kinds |= bits;
  }
  return kinds;
}

std::uint64_t number_of(const Json& value, const std::string& place, std::uint32_t least,
                        std::uint32_t most) {
  double number = value.is_number() ? value.get<double>() : -1;
  if (value.is_string()) {
    number = whole_number<std::int32_t>(value.get_ref<const std::string&>()).value_or(-1);
  }
  if (number < least || number > most || std::floor(number) != number) {
    throw bad_value(
        place, concat("a whole number from ", std::to_string(least), " to ", std::to_string(most)),
        value);
  }
  return static_cast<std::uint64_t>(number);
}

// A key such as stop_wait_ms takes a number in its own unit, or a text such as "5s".
bool has_unit(const Json& value) {
  const std::string text = value.is_string() ? trimmed_lower(value.get<std::string>()) : "";
  return !text.empty() && text.back() >= 'a' && text.back() <= 'z';
}

Json megabytes_of(const Json& value, const std::string& place) {
  constexpr std::uint64_t megabyte = 1U << 20U;
  return has_unit(value)
             ? Json((parse_size(value.get<std::string>(), place) + megabyte - 1) / megabyte)
             : value;
}

Json milliseconds_of(const Json& value, const std::string& place) {
  if (!has_unit(value)) {
    return value;
  }
  const auto time = parse_time(value.get<std::string>(), place, /*may_be_zero=*/true);
  return std::chrono::ceil<std::chrono::milliseconds>(time).count();
}

std::int32_t detail_of(const Json& value, const std::string& place) {
  const std::string level = value.is_string() ? trimmed_lower(value.get<std::string>()) : "";
  if (level != "light" && level != "normal" && level != "full") {
    throw bad_value(place, "light, normal or full", value);
  }
  return level == "light"  ? TRACEBAY_DETAIL_LIGHT
         : level == "full" ? TRACEBAY_DETAIL_FULL
                           : TRACEBAY_DETAIL_NORMAL;
}

std::string backends_of(const Json& value, const std::string& place) {
  std::vector<std::string> names;
  for (auto& word : words_of(value, place)) {
    names.push_back(std::move(word.first));
  }
  return names.empty() && value.is_array() ? "none" : join(names, ",");
}

Setting setting_of(const std::string& key, const Json& value) {
  if (value.is_boolean()) {
    return {key, TRACEBAY_TYPE_BOOL, {.u = value.get<bool>() ? 1U : 0U}};
  }
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX) {
    return {key, TRACEBAY_TYPE_UINT, {.u = value.get<std::uint64_t>()}};
  }
  if (value.is_number_integer()) {
    return {key, TRACEBAY_TYPE_INT, {.i = value.get<std::int64_t>()}};
  }
  if (value.is_number()) {
    return {key, TRACEBAY_TYPE_DOUBLE, {.d = value.get<double>()}};
  }
  if (value.is_string()) {
    return {key, TRACEBAY_TYPE_STRING, {}, value.get<std::string>()};
  }
  return {key, TRACEBAY_TYPE_JSON, {}, value.dump()};
}

std::vector<Setting> section_of(const Json& value) {
  std::vector<Setting> settings;
  for (const auto& item : value.items()) {
    settings.push_back(setting_of(trimmed_lower(item.key()), item.value()));
  }
  return settings;
}

// For a value that has a unit, or is a plain number.
std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : shown(value);
}

capture::Keep keep_with(capture::Keep keep, const std::string& key, const Json& value,
                        const std::string& place) {
  if (key == "keep") {
    keep.time = parse_time(text_of(value), place);
  } else {
    keep.size = parse_size(text_of(value), place);
  }
  if (keep.time.value_or(min_keep) < min_keep ||
      keep.size.value_or(min_keep_size) < min_keep_size) {
    throw bad_value(place, key == "keep" ? "at least 1s" : "at least 1M", value);
  }
  return keep;
}

std::vector<Trigger> triggers_of(const Json& value, const std::string& place) {
  std::vector<Trigger> triggers;
  for (const Json& item : value.is_array() ? value : Json::array({value})) {
    triggers.push_back(Trigger::parse(text_of(item), place));
  }
  return triggers;
}

// False if the key is not the host's.
bool set_key(Config& config, const std::string& key, const Json& value, const std::string& place) {
  if (key == "activities") {
    config.kinds = kinds_of(value, place);
  } else if (key == "detail") {
    config.chosen_detail = detail_of(value, place);
  } else if (key == "memory_budget_mb") {
    config.memory_budget = number_of(megabytes_of(value, place), place, 1, max_budget_mb) << 20U;
  } else if (key == "min_free_mb") {
    config.min_free = number_of(megabytes_of(value, place), place, 0, max_min_free_mb) << 20U;
  } else if (key == "stop_wait_ms") {
    config.stop_wait = std::chrono::milliseconds(
        number_of(milliseconds_of(value, place), place, 0, max_stop_wait_ms));
  } else if (key == "backends") {
    config.backends = backends_of(value, place);
  } else if (key == "keep" || key == "keep_size") {
    config.keep = keep_with(config.keep, key, value, place);
  } else if (key == "paused") {
    if (!value.is_boolean() && value != "true" && value != "false") {
      throw bad_value(place, "true or false", value);
    }
    config.paused = value == true || value == "true";
  } else if (key == "trigger") {
    config.triggers = triggers_of(value, place);
  } else if (key == "trigger_cooldown") {
    config.trigger_cooldown = parse_time(text_of(value), place, /*may_be_zero=*/true);
  } else if (key == "trigger_limit") {
    config.trigger_limit = number_of(value, place, 1, max_trigger_limit);
  } else {
    return false;
  }
  return true;
}

}  // namespace

tracebay_arg Setting::as_arg() const {
  const bool is_text = type == TRACEBAY_TYPE_STRING || type == TRACEBAY_TYPE_JSON;
  return {key.c_str(), type, 0, is_text ? tracebay_value{.text = text.c_str()} : number};
}

std::string unknown_key_message(const std::string& origin, const std::string& key) {
  return concat(origin, ": unknown key '", key,
                "'; use activities, backends, detail, keep, keep_size, memory_budget_mb, "
                "min_free_mb, paused, stop_wait_ms, trigger, trigger_cooldown, trigger_limit, or a "
                "backend's name with an object of its settings");
}

Config parse_config(std::string_view text, const std::string& origin) {
  Config config{.origin = origin};
  if (text.size() > Config::max_size) {
    throw invalid_argument(origin + ": a configuration may have at most 1 MiB");
  }
  const std::string utf8 = decode_config_text(text);
  if (trimmed(utf8).empty()) {
    return config;
  }
  const Json root = parse_json(utf8, origin);
  if (!root.is_object()) {
    throw bad_value(origin, "a JSON object", root);
  }
  config.json = root.dump();
  for (const auto& item : root.items()) {
    const std::string key = trimmed_lower(item.key());
    if (set_key(config, key, item.value(), concat(origin, ": ", key))) {
      continue;
    }
    if (!item.value().is_object()) {
      throw invalid_argument(unknown_key_message(origin, item.key()));
    }
    config.sections[key] = section_of(item.value());
  }
  return config;
}

void apply(const Override& override, Config& config) {
  Json values = Json::array();
  for (const std::string& value : override.values) {
    values.push_back(valid_utf8(value));
  }
  const Json& value = values.size() == 1 ? values.front() : values;
  set_key(config, override.key, value, override.origin);
  Json root = Json::parse(config.json.empty() ? "{}" : config.json);
  std::erase_if(root.get_ref<Json::object_t&>(),
                [&](const auto& item) { return trimmed_lower(item.first) == override.key; });
  root[override.key] = value;
  config.json = root.dump();
}

Config load_config(const std::string& path_or_json, const std::string& origin) {
  const std::string decoded = decode_config_text(path_or_json);
  const std::string_view text = trimmed(decoded);
  if (text.empty() || text.starts_with('{') || text.starts_with('[')) {
    return parse_config(path_or_json, origin);
  }
  const std::string path(text);
  return parse_config(read_config_file(path, origin, Config::max_size + 1), path);
}

}  // namespace tracebay::session
