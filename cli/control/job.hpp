// The processes of a capture folder, as commands reach them.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/input/capture/pool_file.hpp"
#include "core/trace/timeline/status.hpp"

namespace tracebay::cli {

struct WindowRequest {
  bool records = false;
  std::optional<std::chrono::nanoseconds> duration;
  std::uint64_t steps = 0;
};

struct Reply {
  enum class Kind : std::uint8_t { done, under_way, silent, ended };

  timeline::Process process;
  Kind kind;
};

class Job {
public:
  // Throws unless it is a folder.
  explicit Job(std::string folder);

  // Whether any process has recorded into it.
  [[nodiscard]] bool has_processes() const { return !members_.empty(); }
  [[nodiscard]] bool is_running() const;
  // As they are now.
  [[nodiscard]] std::vector<std::string> files() const;

  // Has the processes flush, and change their window if one is given; those that come later follow.
  // Gives the answers of those that lived, in order of rank. Throws if the folder is not writable.
  std::vector<Reply> ask(const std::optional<WindowRequest>& window,
                         std::chrono::milliseconds patience);

  // It writes nothing.
  std::vector<timeline::ProcessStatus> status();

private:
  struct Member {
    std::string last_file;
    std::unique_ptr<capture::PoolFile> pool;  // Null unless it lived.
  };

  void find_members();
  std::uint64_t post(const std::optional<WindowRequest>& window) const;

  std::string folder_;
  std::vector<Member> members_;
};

}  // namespace tracebay::cli
