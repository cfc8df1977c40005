// One start of a run or of a run list: from the choice of scripts to the layers in the trace.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runs/run.hpp"
#include "runs/session.hpp"
#include "runs/start_window.hpp"

namespace tracebay::aie {

// What a wait or a poll found.
struct Sighting {
  bool finished = false;
  // XRT writes results in a wait, even one that times out, but not when a run is polled.
  bool wrote_results = false;
  // Of each run, or one for all of them.
  std::vector<std::uint32_t> states;
};

class Launch : public std::enable_shared_from_this<Launch> {
public:
  // Arms the runs. Without a session it only disarms them, and tidies up after the idle script.
  Launch(std::shared_ptr<Session> session, const Xrt& xrt, std::span<const RunHandle> runs);
  ~Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  // On the starting thread: before XRT's call, then one of the other two.
  void enter();
  void started(const char* call_name);
  void failed_to_start();

  // `time` is when the wait or the poll returned.
  void observe(const Sighting& sighting, std::uint64_t time);

  // Asks XRT, as the program could. A run of the C API has no handle that is safe to use.
  void poll(const Xrt& xrt);
  // Whether no wait or poll has yet seen it complete.
  [[nodiscard]] bool is_open();
  // True once the launch has all its results.
  bool take_coalesced(const ResultName& name, Result&& result);

  // Reports what there is, and counts the rest as lost. Scratch files are still removed later.
  void close();

private:
  struct Member {
    std::shared_ptr<Kernel> kernel;  // Until it has started.
    std::weak_ptr<void> handle;
    std::shared_ptr<Profile> profile;
    std::uint64_t inference = 0;
    std::shared_ptr<const ScriptFile> armed;
    bool wants_result = false;
    std::string arming_problem;

    [[nodiscard]] bool gives_result() const { return armed || wants_result; }
  };

  Member arm(const Xrt& xrt, const RunHandle& target);
  [[nodiscard]] std::size_t expected_results() const;
  [[nodiscard]] Inference inference_of(const Member& member) const;
  bool claim(const ResultName& name, Result&& result);
  bool claim_python(const ResultFile& file);
  void collect_files();
  void warn_of_dropped_paths(const Member& member, const Result& result);
  void emit_runs(std::span<const std::uint32_t> states);
  void emit_results(const char* why_missing);
  void emit_layers(const Member& member, const ResultName& name, const Result& result,
                   std::uint32_t first_origin);

  std::shared_ptr<Session> session_;
  bool theirs_ = false;
  bool coalesced_ = false;
  std::vector<Member> members_;
  std::optional<StartWindow> window_;
  std::string first_time_;
  std::string last_time_;
  std::uint64_t correlation_ = 0;
  std::uint64_t start_ = 0;

  std::mutex mutex_;
  std::uint64_t end_ = 0;
  bool runs_are_open_ = false;
  bool results_are_open_ = false;
  bool waited_ = false;
  bool got_python_ = false;
  std::string read_problem_;
  // In the order of starting. The names stay, since a later wait can write them again.
  std::map<ResultName, Result> results_;
};

}  // namespace tracebay::aie
