#include "settings.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <string_view>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/guard.hpp>

namespace tracebay::xpu {
namespace {

[[noreturn]] void refuse(const std::string& why) {
  throw sdk::Error(TRACEBAY_INVALID_ARGUMENT, why);
}

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\r\n"));
}

std::vector<std::string_view> entries_of(std::string_view list) {
  std::vector<std::string_view> entries;
  while (!list.empty()) {
    entries.push_back(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(entries.back().size() + 1, list.size()));
  }
  return entries;
}

std::string trimmed_text(const tracebay_arg& setting) {
  if (setting.type != TRACEBAY_TYPE_STRING) {
    refuse(std::string(setting.key) + " must be a string");
  }
  return trimmed(setting.value.text);
}

Uuid parse_uuid(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char letter) { return letter == '-' || letter == ' '; });
  Uuid uuid{};
  bool valid = digits.size() == 2 * uuid.size();
  for (std::size_t index = 0; valid && index < uuid.size(); ++index) {
    const char* pair = digits.data() + (2 * index);
    valid = std::from_chars(pair, pair + 2, uuid[index], 16).ptr == pair + 2;
  }
  if (!valid) {
    refuse("device_order: \"" + std::string(text) + "\" is not a UUID of 32 hexadecimal digits");
  }
  return uuid;
}

std::vector<Uuid> parse_order(std::string_view list) {
  std::vector<Uuid> order;
  for (const std::string_view entry : entries_of(list)) {
    const Uuid uuid = parse_uuid(entry);
    if (std::ranges::find(order, uuid) != order.end()) {
      refuse("device_order names " + to_string(uuid) + " twice");
    }
    order.push_back(uuid);
  }
  return order;
}

// A list, which arrives as JSON, or a text with commas. No name needs an escape.
std::vector<std::string> parse_metrics(const tracebay_arg& setting) {
  const auto inside = [](std::string_view text, char open, char close) {
    if (text.size() < 2 || text.front() != open || text.back() != close) {
      refuse("metrics must be a list of names");
    }
    return text.substr(1, text.size() - 2);
  };
  const bool is_text = setting.type == TRACEBAY_TYPE_STRING;
  const std::string_view given =
      is_text || setting.type == TRACEBAY_TYPE_JSON ? setting.value.text : "";
  std::vector<std::string> names;
  for (const std::string_view entry : entries_of(is_text ? given : inside(given, '[', ']'))) {
    const std::string name = trimmed(std::string(is_text ? entry : inside(entry, '"', '"')));
    if (name.empty()) {
      refuse("metrics has an empty name");
    }
    if (std::ranges::find(names, name) != names.end()) {
      refuse("metrics names " + name + " twice");
    }
    names.push_back(name);
  }
  if (names.size() > TRACEBAY_MAX_FIELDS) {
    refuse("metrics can have at most " + std::to_string(TRACEBAY_MAX_FIELDS) + " names");
  }
  return names;
}

}  // namespace

Settings read_settings(const tracebay_plugin_options& options) {
  Settings settings{.telemetry = sdk::detail_of(options) >= TRACEBAY_DETAIL_FULL};
  for (const tracebay_arg& setting : std::span(options.settings, options.setting_count)) {
    const std::string key = setting.key;
    if (key == "library") {
      settings.library = trimmed_text(setting);
      if (!settings.library.empty() && !settings.library.starts_with('/')) {
        refuse("library must be an absolute path, not \"" + settings.library + '"');
      }
    } else if (key == "device_order") {
      settings.device_order = parse_order(trimmed_text(setting));
    } else if (key == "metrics") {
      settings.metrics = parse_metrics(setting);
    } else if (key == "telemetry") {
      if (setting.type != TRACEBAY_TYPE_BOOL) {
        refuse("telemetry must be true or false");
      }
      settings.telemetry = setting.value.u != 0;
    } else {
      refuse("unknown setting \"" + key +
             "\"; there are library, device_order, metrics and telemetry");
    }
  }
  settings.telemetry = settings.telemetry && sdk::Sink(options).wants(TRACEBAY_KIND_COUNTER);
  return settings;
}

std::string to_string(const Uuid& uuid) {
  std::string text;
  for (std::size_t index = 0; index < uuid.size(); ++index) {
    if (index == 4 || index == 6 || index == 8 || index == 10) {
      text += '-';
    }
    text += "0123456789abcdef"[uuid[index] / 16];
    text += "0123456789abcdef"[uuid[index] % 16];
  }
  return text;
}

}  // namespace tracebay::xpu
