#include "core/trace/analysis/idle/host_log.hpp"

#include <array>
#include <cctype>
#include <utility>

#include "core/trace/timeline/kernel_kinds.hpp"

namespace tracebay::analysis {
namespace {

using timeline::Event;
using timeline::Kind;

constexpr std::string_view tracer_prefix = "Tracebay: ";

// In the letters of a range's name, in lower case.
constexpr auto loader_words = std::to_array<std::string_view>(
    {"dataload", "loaddata", "loadbatch", "nextbatch", "getbatch", "iteratorgetnext"});

constexpr auto wait_patterns = std::to_array<std::string_view>(
    {"*Synchronize*", "clFinish", "clWaitForEvents", "urQueueFinish", "urEventWait"});

// A call that only queues a copy returns well within this.
constexpr std::int64_t min_blocking_copy = 100'000;

bool names_a_loader(std::string_view name) {
  std::string letters;
  for (const unsigned char letter : name) {
    letters.append(std::isalpha(letter) != 0 ? 1 : 0, static_cast<char>(std::tolower(letter)));
  }
  return std::ranges::any_of(
      loader_words, [&](std::string_view word) { return letters.find(word) != std::string::npos; });
}

bool names_a_wait(std::string_view name) {
  return std::ranges::any_of(
      wait_patterns, [&](std::string_view pattern) { return timeline::matches(name, pattern); });
}

bool cached(std::vector<std::optional<bool>>& answers, timeline::Symbol name,
            bool (*ask)(std::string_view)) {
  answers.resize(std::max<std::size_t>(answers.size(), name.id() + 1));
  std::optional<bool>& answer = answers[name.id()];
  if (!answer || name.id() == 0) {
    answer = ask(name.text());
  }
  return *answer;
}

}  // namespace

HostLog::HostLog(const ProcessIndex& processes) : processes_(processes) {
  for (std::uint32_t process = 0; process < processes.info().processes.size(); ++process) {
    threads_.push_back({process});
  }
  for (const timeline::Lane& lane : processes.info().lanes) {
    if (timeline::is_autograd_thread(lane.name)) {
      autograd_rows_.emplace_back(lane.pid, lane.tid);
    }
  }
  std::ranges::sort(autograd_rows_);
}

std::uint32_t HostLog::thread_of(const Event& slice) {
  const std::uint32_t process = processes_.process_of(slice);
  if (threads_[latest_thread_].id != slice.thread || threads_[latest_thread_].process != process) {
    const auto [known, is_new] = thread_numbers_.try_emplace(
        {process, slice.thread}, static_cast<std::uint32_t>(threads_.size()));
    if (is_new) {
      const bool is_autograds =
          std::ranges::binary_search(autograd_rows_, std::pair(slice.pid, slice.tid));
      threads_.push_back({.process = process, .id = slice.thread, .is_autograds = is_autograds});
    }
    latest_thread_ = known->second;
  }
  return latest_thread_;
}

Doing HostLog::doing_in(const Event& slice) {
  switch (slice.kind) {
    case Kind::sync:
      return waiting;
    case Kind::runtime:
    case Kind::driver: {
      const bool blocks = slice.launches == Kind::copy && slice.duration() >= min_blocking_copy;
      return blocks || cached(wait_names_, slice.name, names_a_wait) ? waiting : calling;
    }
    case Kind::overhead:
      return slice.name.text().starts_with(tracer_prefix) ? tracing : nothing;
    default:
      if (slice.category == timeline::gc_category) {
        return collecting;
      }
      return slice.is_range() && cached(loader_names_, slice.name, names_a_loader) ? loading
                                                                                   : nothing;
  }
}

void HostLog::add(const Event& slice) {
  if (slice.is_operator()) {
    if (slice.name.text().starts_with(timeline::autograd_operator_prefix)) {
      const std::uint32_t thread = thread_of(slice);
      threads_[thread].is_autograds = true;
    }
    // Old releases of PyTorch record their loader as an operator.
    if (!cached(loader_names_, slice.name, names_a_loader)) {
      return;
    }
  }
  const std::uint32_t thread = thread_of(slice);
  if (const Doing doing = slice.is_operator() ? loading : doing_in(slice); doing != nothing) {
    slices_.push({slice.start, slice.end, threads_[thread].process, thread, doing});
  }
  if (slice.launch != 0) {
    ++threads_[thread].launches;
    if (latest_launches_.end != slice.launch || latest_launches_.thread != thread) {
      launches_.push(std::exchange(latest_launches_, {slice.launch, slice.launch, thread}));
    }
    ++latest_launches_.end;
  }
}

// No trace says who called backward(). As for ranges, it is taken to be the busiest other thread.
void HostLog::finish() {
  launches_.push(latest_launches_);
  launches_.rewind();
  std::vector<std::uint32_t> busiest(processes_.info().processes.size(), no_index);
  for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) {
    const HostThread& own = threads_[thread];
    std::uint32_t& best = busiest[own.process];
    if (!own.is_autograds && (best == no_index || std::tie(own.launches, threads_[best].id) >
                                                      std::tie(threads_[best].launches, own.id))) {
      best = thread;
    }
  }
  for (HostThread& thread : threads_) {
    thread.works_for = thread.is_autograds ? busiest[thread.process] : no_index;
  }
}

std::uint32_t HostLog::launcher_of(std::uint64_t launch, std::uint32_t process) {
  while (launches_.peek() != nullptr && launches_.peek()->end <= launch) {
    launches_.pop();
  }
  const Launches* found = launches_.peek();
  return found != nullptr && found->first <= launch ? found->thread : process;
}

}  // namespace tracebay::analysis
