// Where traced processes report. Without one, they write to their own stderr.
#pragma once

#include <string>

#include "cli/record/shared_folder.hpp"
#include "core/host/session/reporter.hpp"

namespace tracebay::cli {

class StatusPipe {
public:
  // If it cannot be made, that is a warning, and the path is empty.
  explicit StatusPipe(const SharedFolder& folder);
  ~StatusPipe();
  StatusPipe(const StatusPipe&) = delete;
  StatusPipe& operator=(const StatusPipe&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  // Takes in what has arrived, without waiting.
  void read();
  // Also closes it, so that processes which live on turn to their stderr.
  session::Reports finish();

private:
  std::string path_;
  int descriptor_ = -1;
  std::string unread_;
  session::Reports reports_;
};

}  // namespace tracebay::cli
