// A session as a framework sees it: one of its own, or a window on the recording of its process.
#pragma once

#include <tracebay/tracebay.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/api/temporary_folder.hpp"
#include "core/host/session/session.hpp"
#include "core/trace/input/capture/captures.hpp"

namespace tracebay::api {

class FrameworkSession {
public:
  struct Account {
    std::string backend;
    loader::Outcome state;
    timeline::Source counts;
  };

  explicit FrameworkSession(const tracebay_session_options& options);

  void start();
  void stop();
  void destroy();

  // These need a stopped session.
  std::unique_ptr<timeline::Timeline> open_timeline(timeline::Depth depth = timeline::Depth::links);
  std::vector<Account> accounts();

  static void forget_window_after_fork();

private:
  enum class Phase { created, running, stopped, destroyed };

  void require(Phase phase) const;
  void report_findings() const;

  std::shared_ptr<session::Session> session_;
  bool joined_ = false;
  std::optional<TemporaryFolder> temporary_;  // Unless the framework asked to keep the capture.

  std::mutex mutex_;
  Phase phase_ = Phase::created;
  timeline::SessionWindow window_;
  std::shared_ptr<const capture::Bookmark> bookmark_;  // From before the window.
  std::optional<timeline::Info> info_;
};

}  // namespace tracebay::api
