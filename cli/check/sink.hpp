// What a plugin declares and emits in one session, held to the letter of plugin.h.
#pragma once

#include <tracebay/plugin.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/check/report.hpp"
#include "cli/check/times.hpp"

namespace tracebay::check {

// Each function tells its violations, and then refuses as a real host would. The caller locks.
class Sink {
public:
  enum class Phase { created, started, stopped };

  explicit Sink(std::uint64_t kinds) : kinds_(kinds) {}

  tracebay_id intern(const char* text, std::size_t length);
  bool declare_device(const tracebay_device* device);
  tracebay_id declare_track(const tracebay_track* track);
  tracebay_id declare_schema(const tracebay_schema* schema);
  tracebay_id declare_clock(const char* name, std::uint64_t ticks_per_second,
                            std::optional<std::uint32_t> bits = {});
  bool sample_clock(tracebay_id clock, std::uint64_t ticks, std::uint64_t raw_before,
                    std::uint64_t raw_after);
  bool emit(const tracebay_record& record);
  void check_oldest(tracebay_id track, tracebay_id name) const;

  Phase phase = Phase::created;
  tracebay_status state = TRACEBAY_OK;  // From start, and then from set_state.
  std::string state_reason;
  bool state_was_set = false;
  std::uint64_t record_count = 0;
  std::uint64_t declaration_count = 0;
  std::uint64_t last_emit = 0;  // On CLOCK_MONOTONIC_RAW.
  Times times;

private:
  struct Schema {
    tracebay_schema declared;  // Without its pointers.
    std::string category;
    std::size_t value_count;
    std::vector<std::pair<std::size_t, std::size_t>> texts;  // The field and slot of each string.
  };

  tracebay_id new_id();
  // Whether `id` is known; if not, tells whether it is an earlier session's or nobody's.
  [[nodiscard]] bool require_id(bool known, tracebay_id id, Check check,
                                const std::string& what) const;

  std::uint64_t kinds_;
  std::set<tracebay_id> ids_;
  std::map<std::string, tracebay_id> interned_;
  std::map<tracebay_id, std::string> texts_;
  std::set<std::uint32_t> devices_;
  std::map<std::string, tracebay_id> track_ids_;
  std::set<tracebay_id> tracks_;
  std::map<tracebay_id, Schema> schemas_;
};

// Whether a device's property or a metadata entry is well formed. If not, tells why.
bool require_valid_arg(const tracebay_arg* arg);

}  // namespace tracebay::check
