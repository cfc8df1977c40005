#include "core/host/session/reporter.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <climits>
#include <tuple>

#include "core/support/log.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::session {
namespace {

// A line is: type, backend, number and text, with tabs between them.
constexpr char loaded_type = 'H';
constexpr char state_type = 'S';
constexpr char idle_type = 'I';  // A state that needs no warning.
constexpr char notice_type = 'N';
constexpr char loss_type = 'L';

constexpr char capture_type = 'C';   // The number is 1 when it is opened, and 0 when it is closed.
constexpr char untraced_type = 'U';  // From core/api/preload.c, with a program for the backend.

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

void add_state(Reports::Backend& backend, std::int64_t state, bool idle, const std::string& text) {
  backend.attached |= state == TRACEBAY_OK;
  backend.armed |= state == TRACEBAY_ARMED;
  if (state == TRACEBAY_UNAVAILABLE) {
    backend.unavailable = backend.missed && idle ? backend.unavailable : text;
    backend.missed |= !idle;
  } else if (state < 0) {
    backend.failures.insert(text);
  }
}

}  // namespace

// A pipe keeps a write whole only up to PIPE_BUF.
std::string as_reported(std::string_view text) {
  return std::string(trimmed(printable(trimmed(text)).substr(0, PIPE_BUF - 128)));
}

void Reports::add(std::string_view line) {
  const std::vector<std::string> parts = split(line, '\t');
  const auto number = parts.size() >= 3 ? whole_number<std::int64_t>(parts[2]) : std::nullopt;
  if (!number) {
    return;
  }
  const std::string text = parts.size() > 3 ? parts[3] : "";
  switch (line[0]) {
    case loaded_type:
      loaded = true;
      break;
    case loss_type:
      backends[parts[1]].losses[text] += static_cast<std::uint64_t>(*number);
      break;
    case notice_type:
      backends[parts[1]].shown_notices.insert(text);
      break;
    case capture_type:
      *number != 0 ? void(open_captures.insert(text)) : void(open_captures.erase(text));
      break;
    case untraced_type:
      untraced.emplace(text, parts[1]);
      break;
    case state_type:
    case idle_type:
      add_state(backends[parts[1]], *number, line[0] == idle_type, text);
      break;
    default:
      break;
  }
}

bool Reporter::send(char type, const std::string& backend, std::int64_t number,
                    const std::string& text) const {
  // This fails once `record` has ended.
  const int pipe = status_pipe_.empty()
                       ? -1
                       : open(status_pipe_.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW);
  if (pipe < 0) {
    return false;
  }
  const std::string line = concat(std::string(1, type), "\t", backend, "\t", std::to_string(number),
                                  "\t", as_reported(text), "\n");
  // It is full only while `record` is stopped or starved.
  constexpr int patience_ms = 1000;
  pollfd room{pipe, POLLOUT, 0};
  const bool sent = write_without_signals(pipe, line) ||
                    (poll(&room, 1, patience_ms) == 1 && write_without_signals(pipe, line));
  close(pipe);
  return sent;
}

void Reporter::loaded() const { std::ignore = talkative_ && send(loaded_type, "host", 0, ""); }

void Reporter::state(const std::string& backend, bool needed, tracebay_status state,
                     const std::string& reason) const {
  const bool idle = state == TRACEBAY_ARMED || (state == TRACEBAY_UNAVAILABLE && !needed);
  const bool sent =
      (talkative_ || !idle) && send(idle ? idle_type : state_type, backend, state, reason);
  const bool alarming = state < 0 && !idle && !sent;
  (alarming ? log::warning : log::info)(state_sentence(backend, state, reason));
}

void Reporter::notice(const std::string& backend, std::uint32_t level,
                      const std::string& text) const {
  if ((level == TRACEBAY_LOG_WARNING ? log::warning : log::error)(concat(backend, ": ", text))) {
    std::ignore = send(notice_type, backend, 0, text);
  }
}

void Reporter::loss(const std::string& backend, const std::string& reason,
                    std::uint64_t count) const {
  if (!send(loss_type, backend, static_cast<std::int64_t>(count), reason)) {
    log::warning(loss_sentence(backend, "dropped", reason, count));
  }
}

void Reporter::opened(const std::string& stem) const {
  std::ignore = send(capture_type, "host", 1, file_name(stem));
}

void Reporter::closed(const std::string& stem) const {
  std::ignore = send(capture_type, "host", 0, file_name(stem));
}

std::string state_sentence(const std::string& backend, tracebay_status state,
                           const std::string& reason) {
  switch (state) {
    case TRACEBAY_OK:
      return backend + ": attached";
    case TRACEBAY_ARMED:
      return backend + ": waiting for the program to use its runtime";
    case TRACEBAY_UNAVAILABLE:
      return concat(backend, ": unavailable: ", reason);
    default:
      return concat(backend, ": failed: ", reason);
  }
}

std::string loss_sentence(const std::string& backend, const char* fate, const std::string& reason,
                          std::uint64_t count) {
  return concat(backend, ": ", std::to_string(count), count == 1 ? " record " : " records ", fate,
                ": ", reason);
}

}  // namespace tracebay::session
