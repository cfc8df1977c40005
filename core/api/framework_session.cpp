#include "core/api/framework_session.hpp"

#include <unistd.h>

#include "core/api/host_process.hpp"
#include "core/api/recording.hpp"
#include "core/host/session/annotations.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/log.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/capture_folder.hpp"

namespace tracebay::api {
namespace {

using session::Session;

// Joined sessions share one recording, but like others they take turns.
std::atomic<const FrameworkSession*> open_window{nullptr};

// How far the recording has been read. A forked child lets go of it, since its lock may be held.
using SharedBookmark = std::atomic<std::shared_ptr<const capture::Bookmark>>;
std::atomic<SharedBookmark*> latest_bookmark{nullptr};

std::optional<std::string> optional_text(const char* text) {
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

}  // namespace

FrameworkSession::FrameworkSession(const tracebay_session_options& options)
    : session_(recording()), joined_(session_ != nullptr) {
  if (joined_) {
    return;
  }
  log::attach_to_stderr();
  const session::Setup setup = session::make_setup(
      {{optional_text(options.backends), "backends"}, {optional_text(options.config), "config"}},
      library_folder());
  session::warn_of_skipped(setup);

  if (options.output == nullptr || *options.output == '\0') {
    if (!setup.config.triggers.empty()) {
      throw invalid_argument("a trigger needs an output folder for its snapshots");
    }
    temporary_.emplace();
  }
  const std::string folder = temporary_ ? temporary_->path() : absolute_path(options.output);
  if (const int error = temporary_ ? 0 : make_private_folder(folder)) {
    throw Error(concat("cannot create ", folder, ": ", errno_text(error)));
  }
  join_process();
  const auto obeys_from =
      temporary_ ? std::nullopt : std::optional(capture::posix_ns(CLOCK_REALTIME));
  session_ = std::make_shared<Session>(setup, Session::Output{folder, "", obeys_from},
                                       session::Reporter());
}

void FrameworkSession::forget_window_after_fork() {
  open_window = nullptr;
  latest_bookmark = nullptr;
}

void FrameworkSession::require(Phase phase) const {
  if (phase_ == phase) {
    return;
  }
  constexpr std::array states{"has not been started", "is running", "has been stopped",
                              "has been destroyed"};
  throw wrong_state(concat("the session ", states.at(static_cast<std::size_t>(phase_))));
}

void FrameworkSession::start() {
  const std::scoped_lock lock(mutex_);
  require(Phase::created);
  if (!joined_) {
    session_->start();
  } else if (const FrameworkSession* none = nullptr;
             !open_window.compare_exchange_strong(none, this)) {
    throw wrong_state("another session is running");
  } else if (latest_bookmark == nullptr) {
    latest_bookmark = new SharedBookmark;
  } else {
    bookmark_ = latest_bookmark.load()->load();
  }
  window_.from = capture::posix_ns(CLOCK_MONOTONIC);
  phase_ = Phase::running;
}

void FrameworkSession::stop() {
  const std::scoped_lock lock(mutex_);
  require(Phase::running);
  phase_ = Phase::stopped;
  session::annotations::end_step();
  if (joined_) {
    open_window = nullptr;
    session_->flush();
    window_.to = capture::posix_ns(CLOCK_MONOTONIC);
  } else {
    session_->stop();
  }
}

void FrameworkSession::destroy() {
  const std::scoped_lock lock(mutex_);
  if (!joined_) {
    session_->destroy();
  } else if (phase_ == Phase::running) {
    open_window = nullptr;
  }
  phase_ = Phase::destroyed;
  temporary_.reset();
}

std::unique_ptr<timeline::Timeline> FrameworkSession::open_timeline(timeline::Depth depth) {
  const std::scoped_lock lock(mutex_);
  require(Phase::stopped);
  std::vector<std::string> files;
  const capture::Counts written = session_->capture().ledger().written();
  const bool has_records = std::any_of(written.begin(), written.end(), std::identity());
  if (session_->config().keep.is_ring()) {
    files = capture::files_of_stem(session_->capture().stem());
  }
  if (const std::string path = session_->capture().path();
      files.empty() && (has_records || access(path.c_str(), F_OK) == 0)) {
    files.push_back(path);
  }
  timeline::CaptureOptions options{.depth = depth};
  if (joined_) {
    options.window = window_;
    options.resume = bookmark_;
    options.take_bookmark = [](auto bookmark) {
      latest_bookmark.load()->store(std::move(bookmark));
    };
  }
  auto opened = timeline::open_captures(files, options);
  if (!info_) {
    info_ = opened->info();
    report_findings();
  }
  return opened;
}

// What only reading reveals. The rest was reported as it happened.
void FrameworkSession::report_findings() const {
  for (const timeline::Notice& notice : info_->notices) {
    for (const auto& backend : session_->backends()) {
      if (backend->plugin().name == info_->sources.at(notice.source).backend) {
        backend->log(TRACEBAY_LOG_WARNING, notice.text);  // Which shows each text once.
      }
    }
  }
  for (const timeline::Source& source : info_->sources) {
    for (const auto& [reason, count] : source.left_out) {
      log::warning(session::loss_sentence(source.backend, "left out", reason, count));
    }
  }
  for (const timeline::Damage& damage : info_->damage) {
    log::warning(concat(damage.path, ": ", damage.cause));
  }
}

std::vector<FrameworkSession::Account> FrameworkSession::accounts() {
  std::unique_lock lock(mutex_);
  require(Phase::stopped);
  if (!info_) {
    lock.unlock();
    open_timeline(timeline::Depth::counts);
    lock.lock();
  }
  const capture::Capture& capture = session_->capture();
  const capture::Counts written = capture.ledger().written();
  std::vector<Account> accounts;
  for (const capture::Source& source : capture.options().sources) {
    Account& account = accounts.emplace_back(Account{source.name});
    for (const auto& backend : session_->backends()) {
      if (backend->plugin().name == source.name) {
        account.state = backend->state();
      }
    }
    for (const timeline::Source& read : info_->sources) {
      if (read.backend == source.name) {
        account.counts = read;
      }
    }
    account.counts.aged_out = 0;  // They count as written, or are from before the window.
    if (!joined_) {
      account.counts.written = written[accounts.size() - 1];
    }
  }
  // The ledger knows of losses that could not be written down.
  for (const capture::Loss& loss : capture.ledger().losses()) {
    accounts[loss.source].counts.dropped[loss.reason] = loss.count;
  }
  return accounts;
}

}  // namespace tracebay::api
