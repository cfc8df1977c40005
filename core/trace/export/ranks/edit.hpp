// Changes to an event that keep the true value as an argument, and what the reader modes agree on.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/trace/timeline/timeline.hpp"

namespace tracebay::exporting::tools {

// Each setter does nothing if the event has that value already.
class Edit {
public:
  Edit(timeline::Batch& batch, timeline::Event& event) : batch_(batch), event_(event) {}

  void name(std::string_view name);
  void category(std::string_view category);
  void times(std::int64_t start, std::int64_t end);
  void stream(std::int64_t stream);
  void device(std::int64_t device);
  void correlation(std::uint64_t correlation);
  void external_id(std::uint64_t id);

  // Puts these words of the name in lower case, for a reader that would take them for its own.
  void lower_words(std::initializer_list<std::string_view> words);

  // Gives an argument the key of a true value, where no reader looks.
  void set_aside(std::string_view key);

private:
  void keep(const timeline::Arg& original);
  void change(std::string_view key, timeline::Symbol& text, std::string_view value);
  void change(std::string_view key, std::int64_t& number, std::int64_t value);
  void change(std::string_view key, std::uint64_t& id, std::uint64_t value);

  timeline::Batch& batch_;
  timeline::Event& event_;
};

// Kineto's category for work.
std::string_view work_category(timeline::Kind kind);

// A call into a vendor's API.
bool is_call(const timeline::Event& event);

// Readers fail on a name that starts like a step's but has no number.
void hide_false_step(timeline::Batch& batch, timeline::Event& event);

// Readers do sums with a copy's bandwidth, for which some backends write "N/A".
void hide_missing_bandwidth(timeline::Batch& batch, timeline::Event& event);

}  // namespace tracebay::exporting::tools
