#include "runs/session.hpp"

#include <exception>
#include <utility>

#include "runs/launch.hpp"

namespace tracebay::aie {
namespace {

// About 50 MB of launches.
constexpr std::size_t max_awaiting_launches = 100'000;
// File times come from a clock that lags by up to one scheduler tick.
constexpr std::uint64_t file_clock_lag_ns = 20'000'000;

}  // namespace

Session::Session(const tracebay_plugin_options& options, const Xrt& xrt,
                 std::uint64_t xrt_first_used)
    : sink_(options),
      emitter_(sink_),
      xrt_(xrt),
      xrt_first_used_(xrt_first_used),
      start_time_(wall_time_text(sdk::now_ns(CLOCK_REALTIME))),
      settings_(options.settings, options.setting_count) {}

const Setup& Session::setup() {
  const std::scoped_lock lock(setup_mutex_);
  if (!setup_) {
    setup_ = settle_setup(xrt_, settings_, sink_);
  }
  return *setup_;
}

std::shared_ptr<Profile> Session::profile_of(const std::shared_ptr<Kernel>& kernel) {
  const Setup& settled = setup();
  const std::scoped_lock lock(mutex_);
  if (stopped_) {
    return nullptr;
  }
  auto found = profiles_.find(kernel);
  if (found == profiles_.end()) {
    auto profile =
        std::make_shared<Profile>(kernel, xrt_lacks_json_ ? Setup{} : settled, sink_, emitter_);
    found = profiles_.emplace(kernel, std::move(profile)).first;
  }
  return found->second;
}

void Session::found_python_result() {
  sink_.warn(
      "this XRT writes dtrace results only as Python, so runs are recorded without counters. They "
      "need XRT 2.23.244 or later");
  const std::scoped_lock lock(mutex_);
  xrt_lacks_json_ = true;
  for (const auto& [kernel, profile] : profiles_) {
    profile->stop_measuring();
  }
}

Layout Session::their_layout(const ResultName& result, std::uint64_t inference) {
  std::string path = setup().their_script;
  // AMD's plugin names a script after its run object or, in later releases, its inference.
  const std::string stem = "aie_dtrace_ctx_" + std::to_string(result.slot);
  for (const std::string& candidate :
       {stem + "_run_" + std::to_string(*result.run) + ".ct",
        stem + "_inf_" + std::to_string(inference) + ".ct", stem + "_inf_0.ct"}) {
    const auto version = path.empty() ? version_of(candidate) : std::nullopt;
    if (version && version->modified_ns + file_clock_lag_ns >= xrt_first_used_) {
      path = candidate;
    }
  }
  try {
    if (path.empty()) {
      sink_.warn("layers have no counters: no " + stem +
                 "_*.ct of this program says what they are");
      return {};
    }
    return read_layout(read_file(path));
  } catch (const std::exception& error) {
    // One warning serves all of the plugin's files.
    const std::string files = setup().their_script.empty() ? stem + "_*.ct" : path;
    sink_.warn("layers have no counters: " + files + ": " + error.what());
    return {};
  }
}

bool Session::await_coalesced(const std::string& time, std::shared_ptr<Launch> launch) {
  const std::scoped_lock lock(mutex_);
  if (stopped_ || awaiting_.size() == max_awaiting_launches) {
    return false;
  }
  awaiting_.emplace(time, std::move(launch));
  return true;
}

void Session::deliver(const ResultName& name, Result&& result) {
  std::unique_lock lock(mutex_);
  const auto found = awaiting_.lower_bound(name.time);
  if (found == awaiting_.end()) {
    return;
  }
  const std::shared_ptr<Launch> launch = found->second;
  lock.unlock();
  if (launch->take_coalesced(name, std::move(result))) {
    lock.lock();
    awaiting_.erase(found);
  }
}

void Session::read_coalesced_files(bool is_last_chance) {
  if (const std::scoped_lock lock(mutex_); awaiting_.empty()) {
    return;
  }
  for (const ResultFile& file : list_results(start_time_, "9999")) {
    const auto version = file.name.run || file.is_python ? std::nullopt : version_of(file.path);
    if (!version || coalesced_files_seen_[file.path] == *version) {
      continue;
    }
    try {
      read_coalesced_results(read_file(file.path), [&](const ResultName& name, Result&& result) {
        deliver(name, std::move(result));
      });
      coalesced_files_seen_[file.path] = *version;
    } catch (const std::exception& error) {
      // Until then, XRT may still be writing it.
      if (is_last_chance) {
        sink_.warn("cannot use " + file.path + ": " + error.what());
      }
    }
  }
}

void Session::flush() {
  read_coalesced_files(false);
  const std::scoped_lock lock(mutex_);
  std::erase_if(profiles_, [](const auto& entry) {
    // A launch that still shares the profile may yet add to its table.
    const bool is_over = entry.second->kernel_is_gone() && entry.second.use_count() == 1;
    if (is_over) {
      entry.second->close();
    }
    return is_over;
  });
}

void Session::stop(std::span<const std::shared_ptr<Launch>> launches) {
  {
    const std::scoped_lock lock(setup_mutex_, mutex_);
    stopped_ = true;
    settings_ = {};
    if (!setup_) {
      setup_.emplace();
    }
  }
  read_coalesced_files(true);

  std::unique_lock lock(mutex_);
  const auto awaiting = std::exchange(awaiting_, {});
  const auto profiles = std::exchange(profiles_, {});
  lock.unlock();
  for (const auto& [time, launch] : awaiting) {
    launch->close();
  }
  for (const auto& launch : launches) {
    launch->close();
  }
  std::multimap<std::uint32_t, Profile*> by_context;
  for (const auto& [kernel, profile] : profiles) {
    by_context.emplace(profile->context(), profile.get());
  }
  for (const auto& [context, profile] : by_context) {
    profile->close();
  }
}

}  // namespace tracebay::aie
