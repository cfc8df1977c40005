#include "core/api/session_table.hpp"

#include <map>

#include "core/support/error.hpp"
#include "core/support/process.hpp"

namespace tracebay::api {
namespace {

struct Table {
  std::mutex mutex;
  std::map<tracebay_session, std::shared_ptr<FrameworkSession>> sessions;

  auto position(tracebay_session number) {
    const auto found = sessions.find(number);
    if (found == sessions.end()) {
      throw invalid_argument(
          "there is no such session: it was never created, was destroyed, or "
          "belongs to the process that forked this one");
    }
    return found;
  }
};

std::atomic<tracebay_session> latest_number{0};

// Never destroyed, and replaced in a forked child.
Table*& table() {
  static auto* instance = new Table;
  return instance;
}

}  // namespace

tracebay_session add_session(std::shared_ptr<FrameworkSession> session) {
  const std::scoped_lock lock(table()->mutex);
  return table()->sessions.emplace(++latest_number, std::move(session)).first->first;
}

std::shared_ptr<FrameworkSession> find_session(tracebay_session number) {
  const std::scoped_lock lock(table()->mutex);
  return table()->position(number)->second;
}

std::shared_ptr<FrameworkSession> take_session(tracebay_session number) {
  const std::scoped_lock lock(table()->mutex);
  return std::move(table()->sessions.extract(table()->position(number)).mapped());
}

std::vector<std::shared_ptr<FrameworkSession>> take_all_sessions() {
  const std::scoped_lock lock(table()->mutex);
  std::vector<std::shared_ptr<FrameworkSession>> all;
  all.reserve(table()->sessions.size());
  for (auto& [number, session] : table()->sessions) {
    all.push_back(std::move(session));
  }
  table()->sessions.clear();
  return all;
}

void forget_sessions_after_fork() {
  keep_for_ever(std::exchange(table(), new Table));
  FrameworkSession::forget_window_after_fork();
}

}  // namespace tracebay::api
