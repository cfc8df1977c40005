#include "core/api/remote_control.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "core/format/request_file.hpp"
#include "core/support/process.hpp"

namespace tracebay::api {
namespace {

using session::Session;
using std::chrono::nanoseconds;

// A command on this machine rings the bell, and so need not wait this long.
constexpr nanoseconds poll_interval = std::chrono::milliseconds(250);

std::uint64_t unix_now() { return capture::posix_ns(CLOCK_REALTIME); }

class RemoteControl {
public:
  explicit RemoteControl(std::shared_ptr<Session> session)
      : session_(std::move(session)),
        capture_(session_->capture()),
        path_(capture::request_path(capture_.options().folder)),
        obeys_from_(session_->obeys_from().value_or(0)) {}

  // Within the first record, so that the window is right for it. The backends follow later.
  void catch_up() {
    if (const capture::Request request = look(); changes_window(request)) {
      if (wants_records(request, unix_now())) {
        capture_.window().resume();
      } else {
        capture_.window().pause(capture::posix_ns(CLOCK_MONOTONIC));
      }
    }
  }

  void run() {
    capture_.open_board();
    while (session_->phase() == Session::Phase::running) {
      const capture::Request request = look();
      const bool is_new = request.at != answered_ && request.at != 0;
      capture_.board().set_request(request.at, answered_);
      capture_.show_life();
      guarded_call([&] { is_new ? carry_out(request) : keep_time(); });
      if (is_new) {
        answered_ = request.at;
      } else {
        const std::uint64_t now = unix_now();
        capture_.board().sleep(
            until_ != 0 ? std::min(poll_interval, nanoseconds(until_ - std::min(until_, now)))
                        : poll_interval);
      }
    }
  }

private:
  // The file is opened only if it has changed: this thread shares the program's descriptors.
  capture::Request look() {
    struct stat file{};
    stat(path_.c_str(), &file);
    const auto version = std::tuple(file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    if (std::exchange(version_, version) != version) {
      latest_ = capture::read_request(path_);
    }
    return latest_;
  }

  // One that an earlier job left in the folder does not hold.
  [[nodiscard]] bool changes_window(const capture::Request& request) const {
    return request.window_at >= obeys_from_ && request.window_at != window_at_;
  }

  void carry_out(const capture::Request& request) {
    if (changes_window(request)) {
      window_at_ = request.window_at;
      const bool records = wants_records(request, unix_now());
      until_ = records ? request.until : 0;
      records ? session_->resume(request.steps) : session_->pause();
    }
    session_->collect();
  }

  void keep_time() {
    if (until_ != 0 && unix_now() >= until_) {
      until_ = 0;
      session_->pause();
      capture_.show_life();
    }
    session_->follow_window();
  }

  const std::shared_ptr<Session> session_;
  capture::Capture& capture_;
  const std::string path_;
  const std::uint64_t obeys_from_;
  std::tuple<ino_t, time_t, long> version_;
  capture::Request latest_{};
  std::uint64_t answered_ = 0;
  std::uint64_t window_at_ = 0;
  std::uint64_t until_ = 0;
};

}  // namespace

void serve_requests(const std::shared_ptr<Session>& session) {
  session->capture().on_first_record([weak = std::weak_ptr(session)] {
    if (const std::shared_ptr<Session> alive = weak.lock()) {
      const auto control = std::make_shared<RemoteControl>(alive);
      control->catch_up();
      if (!start_thread("tracebay-listen", [control] { control->run(); })) {
        alive->warn("no thread could be started to serve requests");
      }
    }
  });
}

}  // namespace tracebay::api
