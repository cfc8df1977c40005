// The part of a newer runtime that keeps each thread's external ids. The two functions are declared
// as torch-spyre calls them.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace {

struct Stacks {
  ~Stacks() { is_destroyed = true; }

  static inline thread_local bool is_destroyed = false;
  std::array<std::vector<std::uint64_t>, 2> ids;
};

std::vector<std::uint64_t>& stack_of(bool user) {
  if (Stacks::is_destroyed) {
    std::abort();
  }
  thread_local Stacks stacks;
  return stacks.ids[user ? 1 : 0];
}

}  // namespace

namespace flex::telemetry {

void PushExternalCorrelationId(std::uint64_t id, bool user) {  // NOLINT: IBM's name.
  stack_of(user).push_back(id);
}

void PopExternalCorrelationId(bool user) {  // NOLINT: IBM's name.
  if (stack_of(user).empty()) {
    std::abort();
  }
  stack_of(user).pop_back();
}

}  // namespace flex::telemetry

extern "C" std::uint64_t flex_external_id(int user) {
  const std::vector<std::uint64_t>& stack = stack_of(user != 0);
  return stack.empty() ? 0 : stack.back();
}
