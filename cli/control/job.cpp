#include "cli/control/job.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <functional>
#include <thread>
#include <tuple>

#include "cli/reading.hpp"
#include "core/format/entries.hpp"
#include "core/format/file_names.hpp"
#include "core/format/request_file.hpp"
#include "core/host/writer/host_clock.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/text.hpp"
#include "core/trace/input/capture/capture_folder.hpp"
#include "core/trace/input/capture/process_status.hpp"

namespace tracebay::cli {
namespace {

using std::chrono::steady_clock;
using State = timeline::ProcessStatus::State;

// A process that has shown no sign of life for this long is stopped or frozen.
constexpr auto silence = std::chrono::milliseconds(1500);

// Calls it, less and less often, until it gives true. It is told how much time has passed.
void poll_until(const std::function<bool(steady_clock::duration)>& is_done) {
  const auto start = steady_clock::now();
  for (std::chrono::microseconds pause(200); !is_done(steady_clock::now() - start);
       pause = std::min<std::chrono::microseconds>(2 * pause, std::chrono::milliseconds(20))) {
    std::this_thread::sleep_for(pause);
  }
}

// A busy ring may have removed the file since it was listed.
timeline::ProcessStatus read_latest(std::string file,
                                    timeline::ProcessStatus (*read)(const std::string&)) {
  for (int tries = 0;; ++tries) {
    capture::FileName name = capture::FileName::of(file);
    const std::uint32_t segment = capture::PoolFile(name.pool_path()).head().segment;
    if (segment > name.segment) {
      name.segment = segment;
      file = name.path();
    }
    try {
      timeline::ProcessStatus status = read(file);
      // Its board is not read if the ring has gone on meanwhile.
      if (status.lives() || tries == 10 ||
          capture::PoolFile(name.pool_path()).head().segment <= name.segment) {
        return status;
      }
    } catch (const Error&) {
      if (tries == 10 || access(file.c_str(), F_OK) == 0) {
        throw;
      }
    }
  }
}

void add_to_ages(timeline::ProcessStatus& status, std::int64_t time) {
  for (timeline::ThreadStatus& thread : status.threads) {
    for (timeline::OpenSpan& range : thread.ranges) {
      range.age += time;
    }
    if (thread.call) {
      thread.call->age += time;
    }
  }
  for (timeline::StreamStatus& stream : status.streams) {
    stream.work.age += time;
  }
}

}  // namespace

Job::Job(std::string folder) : folder_(std::move(folder)) { find_members(); }

std::vector<std::string> Job::files() const { return capture::list_capture_files(folder_); }

void Job::find_members() {
  members_.clear();
  for (const std::vector<std::string>& process : capture::group_segments(files())) {
    auto pool =
        std::make_unique<capture::PoolFile>(capture::FileName::of(process.back()).pool_path());
    members_.push_back({process.back(), pool->may_live() ? std::move(pool) : nullptr});
  }
}

bool Job::is_running() const {
  return std::ranges::any_of(members_, [](const Member& member) { return member.pool != nullptr; });
}

std::uint64_t Job::post(const std::optional<WindowRequest>& window) const {
  const std::string path = capture::request_path(folder_);
  const FolderLock lock(folder_);
  capture::Request request = capture::read_request(path);
  request.magic = capture::request_magic;
  request.at = std::max(capture::posix_ns(CLOCK_REALTIME), request.at + 1);
  if (window) {
    request.window_at = request.at;
    request.records = window->records ? 1 : 0;
    request.until = window->duration ? request.at + window->duration->count() : 0;
    request.steps = window->steps;
  }
  // The processes may be another user's, and the folder's permissions say who may read it.
  const std::string scratch = concat(folder_, "/.request-", unique_token());
  if (!(std::ofstream(scratch) << capture::bytes_of(request) << std::flush) ||
      chmod(scratch.c_str(), 0644) != 0 || std::rename(scratch.c_str(), path.c_str()) != 0) {
    const int error = errno;
    unlink(scratch.c_str());
    throw Error(concat("cannot write a request to ", folder_, ": ", errno_text(error)));
  }
  return request.at;
}

std::vector<Reply> Job::ask(const std::optional<WindowRequest>& window,
                            std::chrono::milliseconds patience) {
  const std::uint64_t request = post(window);
  find_members();  // One that begins from now on finds the request by itself.
  const auto kind_of = [&](const capture::PoolFile& pool) {
    const capture::BoardHead head = pool.head();
    return head.answered >= request ? Reply::Kind::done
           : !pool.may_live()       ? Reply::Kind::ended
           : head.taken >= request  ? Reply::Kind::under_way
                                    : Reply::Kind::silent;
  };
  std::vector<std::pair<Reply, const capture::PoolFile*>> asked;
  for (const Member& member : members_) {
    try {
      if (member.pool) {
        member.pool->ring();
        asked.push_back(
            {{read_latest(member.last_file, capture::glance_at).process}, member.pool.get()});
      }
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  poll_until([&](steady_clock::duration waited) {
    bool is_done = true;
    for (auto& [answer, pool] : asked) {
      answer.kind = kind_of(*pool);
      if (answer.kind == Reply::Kind::silent) {
        pool->ring();
      }
      is_done &= (answer.kind != Reply::Kind::silent || waited > silence) &&
                 (answer.kind != Reply::Kind::under_way || waited > patience);
    }
    return is_done;
  });
  std::vector<Reply> answers(asked.size());
  std::ranges::transform(asked, answers.begin(), [](const auto& each) { return each.first; });
  std::ranges::sort(answers, {}, [](const Reply& each) {
    return std::tuple(!each.process.rank, each.process.rank.value_or(0), each.process.host_pid);
  });
  return answers;
}

std::vector<timeline::ProcessStatus> Job::status() {
  std::vector<std::optional<std::uint64_t>> silent_at;  // Its beats, until they change.
  silent_at.reserve(members_.size());
  for (const Member& member : members_) {
    silent_at.push_back(member.pool ? std::optional(member.pool->head().beats) : std::nullopt);
  }
  poll_until([&](steady_clock::duration waited) {
    for (std::size_t index = 0; index < members_.size(); ++index) {
      const capture::PoolFile* pool = members_[index].pool.get();
      if (silent_at[index] && !pool->may_live()) {
        members_[index].pool.reset();
        silent_at[index].reset();
      } else if (silent_at[index] && silent_at[index] != pool->head().beats) {
        silent_at[index].reset();
      } else if (silent_at[index]) {
        pool->ring();
      }
    }
    return waited > silence ||
           std::ranges::none_of(silent_at, [](const auto& beats) { return beats.has_value(); });
  });

  std::vector<timeline::ProcessStatus> all;
  for (std::size_t index = 0; index < members_.size(); ++index) {
    try {
      timeline::ProcessStatus& status =
          all.emplace_back(read_latest(members_[index].last_file, capture::read_status));
      const capture::PoolFile* pool = members_[index].pool.get();
      if (pool != nullptr && !silent_at[index] && status.state == State::dead && pool->may_live()) {
        // It has answered, although its lock cannot be seen from here.
        status.state = pool->head().paused != 0 ? State::paused : State::recording;
      } else if (silent_at[index] && status.lives()) {
        status.state = State::silent;
        const auto now = static_cast<std::int64_t>(capture::posix_ns(CLOCK_REALTIME));
        add_to_ages(status, std::max<std::int64_t>(now - status.last_seen, 0));
      }
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  return all;
}

}  // namespace tracebay::cli
