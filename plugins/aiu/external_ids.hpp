// Hands the ids of ranges and operators to IBM's runtime. It launches on threads of its own, and
// stamps each launch with the ids that were open where the program asked for the work.
#pragma once

#include <atomic>
#include <cstdint>
#include <tracebay/sdk/sink.hpp>

namespace tracebay::aiu {

// Marks ids as one session's. One that is open when its session ends stays on the runtime's stack
// for ever, and IBM's profiler uses the same stacks.
class IdStamp {
public:
  static constexpr unsigned id_bits = 48;

  static IdStamp next();

  // 0 if the id is too wide.
  [[nodiscard]] std::uint64_t on(std::uint64_t id) const {
    return id >> id_bits == 0 ? id | mark_ : 0;
  }
  // 0 if it is another's.
  [[nodiscard]] std::uint64_t id_in(std::uint64_t stamped) const {
    return (stamped ^ mark_) >> id_bits == 0 ? stamped ^ mark_ : 0;
  }

private:
  explicit IdStamp(std::uint64_t mark) : mark_(mark) {}

  std::uint64_t mark_;
};

class ExternalIds {
public:
  explicit ExternalIds(const sdk::Sink& sink) : sink_(sink) {}

  [[nodiscard]] IdStamp stamp() const { return stamp_; }

  // Until this has found the runtime, ids are not passed on. For one thread at a time.
  void find_functions();

  void push(std::uint32_t scope, std::uint64_t id);
  void pop(std::uint32_t scope) const;

private:
  using Push = void(std::uint64_t id, bool is_users);
  using Pop = void(bool is_users);

  sdk::Sink sink_;
  IdStamp stamp_ = IdStamp::next();
  bool has_searched_ = false;
  std::atomic<bool> has_warned_{false};
  Pop* pop_ = nullptr;
  std::atomic<Push*> push_{nullptr};  // Set last.
};

}  // namespace tracebay::aiu
