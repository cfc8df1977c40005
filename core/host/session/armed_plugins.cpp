#include "core/host/session/armed_plugins.hpp"

#include <array>
#include <atomic>

namespace tracebay::session::armed {
namespace {

using Question = decltype(tracebay_stop_extension::ran_unseen);

constinit std::array<std::atomic<Question>, 64> questions{};

}  // namespace

void add(const loader::Plugin& plugin) {
  const auto extension = plugin.extension<tracebay_stop_extension>(TRACEBAY_EXTENSION_STOP);
  for (std::atomic<Question>& slot : questions) {
    if (Question unused = nullptr; slot.compare_exchange_strong(unused, extension.ran_unseen)) {
      return;
    }
  }
}

void clear() {
  for (std::atomic<Question>& slot : questions) {
    slot = nullptr;
  }
}

bool any_ran_unseen() {
  return std::ranges::any_of(questions, [](Question ask) { return ask != nullptr && ask() != 0; });
}

}  // namespace tracebay::session::armed
