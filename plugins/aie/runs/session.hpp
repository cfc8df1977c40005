// One tracing session. A hook that is under way shares it, so stop frees nothing in use.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tracebay/sdk/sink.hpp>

#include "runs/emitter.hpp"
#include "runs/profile.hpp"
#include "runs/setup.hpp"

namespace tracebay::aie {

class Session {
public:
  // Files that were written before `xrt_first_used`, in Unix ns, are those of an earlier program.
  Session(const tracebay_plugin_options& options, const Xrt& xrt, std::uint64_t xrt_first_used);

  [[nodiscard]] const sdk::Sink& sink() const { return sink_; }
  [[nodiscard]] const Emitter& emitter() const { return emitter_; }
  const Setup& setup();

  // Null once the session has stopped.
  std::shared_ptr<Profile> profile_of(const std::shared_ptr<Kernel>& kernel);

  std::uint64_t next_correlation() { return ++launches_; }
  [[nodiscard]] bool saw_runs() const { return launches_ != 0; }

  // Early builds of XRT 2.23 take the setting for JSON results, and ignore it. Warns, and ends all
  // measuring.
  void found_python_result();

  // From a script that we did not write. Empty, with a warning, if there is none to read.
  Layout their_layout(const ResultName& result, std::uint64_t inference);

  // Keeps a launch until its result appears in a coalesced file. `time` ends its start call.
  // False if there is no room.
  bool await_coalesced(const std::string& time, std::shared_ptr<Launch> launch);

  void flush();
  // Closes the given launches too.
  void stop(std::span<const std::shared_ptr<Launch>> launches);

private:
  void read_coalesced_files(bool is_last_chance);
  void deliver(const ResultName& name, Result&& result);

  sdk::Sink sink_;
  Emitter emitter_;
  const Xrt& xrt_;
  std::uint64_t xrt_first_used_;
  std::string start_time_;
  std::atomic<std::uint64_t> launches_;
  std::map<std::string, FileVersion> coalesced_files_seen_;

  std::mutex setup_mutex_;
  std::span<const tracebay_arg> settings_;
  std::optional<Setup> setup_;

  std::mutex mutex_;
  bool stopped_ = false;
  bool xrt_lacks_json_ = false;
  std::map<std::weak_ptr<Kernel>, std::shared_ptr<Profile>, std::owner_less<>> profiles_;
  std::multimap<std::string, std::shared_ptr<Launch>> awaiting_;
};

}  // namespace tracebay::aie
