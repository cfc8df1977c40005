// Tells the user how backends fared: on stderr or, under `tracebay record`, through a named pipe. A
// capture cannot carry this alone, since it may not exist or be unwritable. Nor could a plain file,
// on a full disk or under a limit on file sizes.
#pragma once

#include <tracebay/plugin.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace tracebay::session {

class Reporter {
public:
  Reporter() = default;
  // Only a `talkative` process reports the backends that had nothing to do, or else each command of
  // a long script would.
  Reporter(std::string status_pipe, bool talkative)
      : status_pipe_(std::move(status_pipe)), talkative_(talkative) {}

  void loaded() const;
  void state(const std::string& backend, bool needed, tracebay_status state,
             const std::string& reason) const;
  // Shown at once, wherever the rest goes: the user may want to stop the program.
  void notice(const std::string& backend, std::uint32_t level, const std::string& text) const;
  void loss(const std::string& backend, const std::string& reason, std::uint64_t count) const;
  // From the first of these calls to the second, only the capture file can tell what was lost.
  void opened(const std::string& stem) const;
  void closed(const std::string& stem) const;

private:
  [[nodiscard]] bool send(char type, const std::string& backend, std::int64_t number,
                          const std::string& text) const;

  std::string status_pipe_;
  bool talkative_ = false;
};

// What the processes of a recording reported.
struct Reports {
  struct Backend {
    bool attached = false;
    bool armed = false;
    std::string unavailable;
    bool missed = false;  // Unavailable, although it was named or its runtime is in use.
    std::set<std::string> failures;
    std::set<std::string> shown_notices;
    std::map<std::string, std::uint64_t> losses;
  };
  bool complete = false;  // There was a pipe to report to.
  bool loaded = false;    // The program loaded the host.
  std::map<std::string, Backend> backends;
  std::set<std::string> open_captures;          // Their files' stems.
  std::map<std::string, std::string> untraced;  // For each reason, the first program.

  // One line from the pipe.
  void add(std::string_view line);
};

// A text as it reads in the reports.
std::string as_reported(std::string_view text);

std::string state_sentence(const std::string& backend, tracebay_status state,
                           const std::string& reason);
// `fate` is "dropped" or "left out".
std::string loss_sentence(const std::string& backend, const char* fate, const std::string& reason,
                          std::uint64_t count);

}  // namespace tracebay::session
