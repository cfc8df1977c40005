#include "runs/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace tracebay::aie {

// ---- Starting ----

Launch::Launch(std::shared_ptr<Session> session, const Xrt& xrt, std::span<const RunHandle> runs)
    : session_(std::move(session)) {
  if (session_) {
    theirs_ = session_->setup().scripts == Setup::Scripts::theirs;
    coalesced_ = session_->setup().coalesced;
  }
  for (const RunHandle& target : runs) {
    if (!target.run->kernel()->is_amd_tooling()) {
      members_.push_back(arm(xrt, target));
    }
  }
}

Launch::~Launch() {
  try {
    close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Out of memory, with nobody left to tell.
  }
}

Launch::Member Launch::arm(const Xrt& xrt, const RunHandle& target) {
  Run& run = *target.run;
  Member member{.kernel = run.kernel(),
                .handle = target.handle,
                .profile = session_ ? session_->profile_of(run.kernel()) : nullptr};
  const Profile::Choice choice = member.profile ? member.profile->choose() : Profile::Choice{};
  member.inference = choice.inference;
  try {
    run.arm(xrt, target.handle, choice.script);
  } catch (const std::exception& error) {
    member.arming_problem = error.what();
  }
  if (choice.script && run.is_left_to_program()) {
    member.arming_problem = "the program has set its own";
  }
  member.armed = run.armed();
  member.wants_result = theirs_ ? member.profile && member.kernel->has_probes()
                                : member.armed && member.armed == choice.script;
  return member;
}

std::size_t Launch::expected_results() const {
  return static_cast<std::size_t>(std::ranges::count_if(members_, &Member::gives_result));
}

void Launch::enter() {
  if (expected_results() != 0) {
    window_.emplace();
  }
  start_ = now();
}

void Launch::started(const char* call_name) {
  if (window_) {
    const std::uint64_t first = window_->first();
    const std::uint64_t last = window_->end();
    window_.reset();
    first_time_ = wall_time_text(first);
    last_time_ = wall_time_text(last);
  }
  if (session_ && !members_.empty()) {
    correlation_ = session_->next_correlation();
    session_->emitter().call(call_name, start_, correlation_);
    runs_are_open_ = true;
    results_are_open_ = std::ranges::any_of(members_, &Member::wants_result);
  }
  for (Member& member : members_) {
    const std::uint64_t in_process = std::exchange(member.kernel, nullptr)->starts++;
    member.inference = theirs_ ? in_process : member.inference;
    if (!member.profile) {
      continue;
    }
    member.profile->started(member.inference);
    if (!member.arming_problem.empty()) {
      session_->sink().warn("cannot set a control file for " + member.profile->label() + ": " +
                            member.arming_problem);
    }
  }
}

void Launch::failed_to_start() {
  window_.reset();
  for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
    if (member->profile) {
      member->profile->failed_to_start(member->inference);
    }
  }
}

// ---- Waiting ----

void Launch::observe(const Sighting& sighting, std::uint64_t time) {
  const std::scoped_lock lock(mutex_);
  if (sighting.finished && std::exchange(runs_are_open_, false)) {
    end_ = time;
    emit_runs(sighting.states);
    if (coalesced_ && results_are_open_ &&
        !session_->await_coalesced(last_time_, shared_from_this())) {
      results_are_open_ = false;
      session_->sink().report_loss("XRT held back too many dtrace results", expected_results());
    }
  }
  waited_ = waited_ || (sighting.finished && sighting.wrote_results);
  // An XRT without JSON does not coalesce either, whatever its settings say.
  if (sighting.wrote_results && expected_results() != 0) {
    collect_files();
    if (sighting.finished && got_python_) {
      emit_results("XRT wrote the dtrace result as Python");
    } else if (sighting.finished && !coalesced_) {
      emit_results("XRT wrote no dtrace result");
    }
  }
}

void Launch::poll(const Xrt& xrt) {
  if (!is_open()) {
    return;
  }
  Sighting sighting;
  for (const Member& member : members_) {
    sighting.states.push_back(xrt.state(member.handle.lock()));
  }
  sighting.finished = std::ranges::all_of(sighting.states, is_final);
  observe(sighting, now());
}

bool Launch::is_open() {
  const std::scoped_lock lock(mutex_);
  return runs_are_open_;
}

// Another process in this folder may have started a run in the same window, hence the marker.
bool Launch::claim(const ResultName& name, Result&& result) {
  const auto has_marker = [&](const Member& member) {
    return member.armed && begin_value(result, member.armed->script.marker);
  };
  if (!name.run || name.time < first_time_ || name.time > last_time_ ||
      !(theirs_ || results_.contains(name) || std::ranges::any_of(members_, has_marker))) {
    return false;
  }
  Result& kept = results_[name];
  if (results_are_open_) {
    merge(kept, std::move(result));
  }
  return true;
}

// It has no probe names, so it is of no use.
bool Launch::claim_python(const ResultFile& file) {
  const std::string text = theirs_ ? "" : read_file(file.path);
  const bool is_claimed =
      theirs_ || std::ranges::any_of(members_, [&](const Member& member) {
        return member.armed && text.find(member.armed->script.marker) != std::string::npos;
      });
  if (is_claimed && session_ && !std::exchange(got_python_, true)) {
    session_->found_python_result();
  }
  return is_claimed;
}

void Launch::collect_files() {
  for (const ResultFile& file : list_results(first_time_, last_time_)) {
    try {
      const bool is_claimed =
          file.is_python ? claim_python(file)
                         : !coalesced_ && claim(file.name, read_result(read_file(file.path)));
      if (is_claimed && !theirs_) {
        unlink(file.path.c_str());
      }
    } catch (const std::exception& error) {
      // It may be another process's, half written, so it matters only if ours goes missing.
      read_problem_ = error.what();
    }
  }
}

bool Launch::take_coalesced(const ResultName& name, Result&& result) {
  const std::scoped_lock lock(mutex_);
  if (claim(name, std::move(result)) && results_.size() == expected_results()) {
    emit_results("XRT wrote no dtrace result");
  }
  return !results_are_open_;
}

void Launch::close() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(runs_are_open_, false)) {
    session_->sink().report_loss("no wait saw the run complete", members_.size());
    results_are_open_ = results_are_open_ && !results_.empty();
  }
  if (theirs_ && coalesced_ && results_are_open_ && results_.empty()) {
    session_->sink().warn(
        "some runs have no dtrace result: they had no control file, or XRT still holds their "
        "results, which it writes when their context ends");
  }
  emit_results(!waited_     ? "XRT writes dtrace results only in a wait"
               : coalesced_ ? "XRT still held the dtrace result"
                            : "XRT wrote no dtrace result");
}

// ---- Reporting ----

Inference Launch::inference_of(const Member& member) const {
  return {member.profile->name(),
          member.profile->device(),
          member.profile->context(),
          member.inference,
          correlation_,
          start_};
}

void Launch::emit_runs(std::span<const std::uint32_t> states) {
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const Member& member = members_[index];
    if (member.profile) {
      const bool is_ours = member.armed && member.wants_result;
      session_->emitter().run(inference_of(member), end_,
                              states[std::min(index, states.size() - 1)],
                              is_ours ? base_name(member.armed->path) : "");
    }
  }
}

// A list's runs start in order, so its results are in the order of its members.
void Launch::emit_results(const char* why_missing) {
  if (!std::exchange(results_are_open_, false)) {
    return;
  }
  const std::size_t expected = expected_results();
  if (results_.size() < expected && !read_problem_.empty()) {
    session_->sink().warn("a dtrace result is unusable, and was left in place: " + read_problem_);
  }
  // Only markers can tell which runs lack a result.
  if (results_.size() > expected || (theirs_ && !results_.empty() && results_.size() < expected)) {
    session_->sink().report_loss("dtrace results could not be told apart", expected);
    return;
  }
  auto next = results_.begin();
  std::optional<std::uint32_t> first_origin;
  for (const Member& member : members_) {
    const bool is_next = member.gives_result() && next != results_.end() &&
                         (theirs_ || begin_value(next->second, member.armed->script.marker));
    const auto origin = is_next ? begin_value(next->second, "ts_start") : std::nullopt;
    if (member.wants_result && origin) {
      first_origin = first_origin.value_or(*origin);
      emit_layers(member, next->first, next->second, *first_origin);
    } else if (member.wants_result && !theirs_) {
      session_->sink().report_loss(why_missing);
    } else if (member.wants_result && is_next) {
      session_->sink().report_loss("dtrace result without ts_start");
    }
    if (is_next) {
      next++->second.clear();
    }
  }
}

void Launch::warn_of_dropped_paths(const Member& member, const Result& result) {
  const auto has_fired = [&](const std::string& path) {
    const std::string prefix = "jprobe:" + path + ":";
    const auto next = result.lower_bound(prefix);
    return next != result.end() && next->first.starts_with(prefix);
  };
  const auto& paths = member.armed->script.paths;
  if (!paths.empty() && std::ranges::none_of(paths, has_fired)) {
    session_->sink().warn(
        member.profile->label() + " may lack layers: no probe fired in " +
        in_quotes(*paths.begin()) +
        ". Another file has its base name, and older releases of XRT cannot tell such files apart");
  }
}

void Launch::emit_layers(const Member& member, const ResultName& name, const Result& result,
                         std::uint32_t first_origin) {
  const std::vector<Layer> layers =
      theirs_ ? find_layers(result, session_->their_layout(name, member.inference), first_origin)
              : find_layers(result, member.armed->script.layout, first_origin);
  const double clock_mhz = member.profile->clock_mhz();
  session_->emitter().layers(inference_of(member), name.slot, layers, clock_mhz);
  member.profile->add_result(layers);
  if (!theirs_) {
    warn_of_dropped_paths(member, result);
  }

  const double host_ticks =
      static_cast<double>((end_ != 0 ? end_ : now()) - start_) * clock_mhz / 1000;
  const auto ends_late = [&](const Layer& layer) {
    return static_cast<double>(layer.start) + static_cast<double>(layer.ticks) > host_ticks;
  };
  if (layers.empty()) {
    session_->sink().warn(member.profile->label() +
                          " has no layers: no microcontroller passed two probes");
  } else if (std::ranges::any_of(layers, ends_late)) {
    session_->sink().warn("layers end after the wait that saw them complete; check clock_mhz");
  } else if (host_ticks > UINT32_MAX) {
    session_->sink().warn("a run of " + member.profile->label() +
                          " outlasted the 32-bit timer, so its layers may be out of order");
  }
}

}  // namespace tracebay::aie
