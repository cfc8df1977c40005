#include "cli/plugin_trial.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <thread>

#include "core/host/session/session.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

using namespace std::chrono_literals;

struct Step {
  const char* name;
  std::chrono::seconds patience;
};
constexpr Step loading{"while it was loaded", 5s};
constexpr Step probing{"in its probe", 30s};  // Which may start the vendor's runtime.
constexpr Step creating{"while it was created", 5s};
constexpr Step starting{"while it was started", 5s};
constexpr Step stopping{"while it was stopped", 30s};

constexpr std::size_t max_settings = 256;

// In memory that parent and child share.
struct Answer {
  std::atomic<const Step*> step;  // Null once the child is done.
  std::uint32_t abi_version;
  tracebay_message name;
  tracebay_message version;
  tracebay_message library;
  tracebay_message obstacle;
  bool states_settings;
  std::size_t setting_count;
  std::array<std::array<tracebay_message, 3>, max_settings> settings;
};

void set(tracebay_message& message, const std::string& text) {
  message = {};
  text.copy(message.text, sizeof message.text - 1);
}

void copy_settings(const loader::Plugin& plugin, Answer& answer) {
  const auto stated = plugin.extension<tracebay_settings_extension>(TRACEBAY_EXTENSION_SETTINGS);
  const std::size_t count = stated.settings != nullptr ? stated.setting_count : 0;
  for (const auto& setting : std::span(stated.settings, std::min(count, max_settings))) {
    auto& [key, usual, help] = answer.settings[answer.setting_count];
    set(key, setting.key != nullptr ? setting.key : "");
    set(usual, setting.usual != nullptr ? setting.usual : "");
    set(help, setting.help != nullptr ? setting.help : "");
    ++answer.setting_count;
  }
  answer.states_settings = stated.size != 0;
}

void load_and_probe(const std::string& path, const std::optional<std::string>& wanted,
                    Answer& answer) {
  const loader::Plugin plugin = loader::open_plugin(path);
  set(answer.name, plugin.name);
  set(answer.version, plugin.version);
  answer.abi_version = plugin.table.abi_version;
  if (wanted && plugin.name != *wanted) {
    return;
  }
  copy_settings(plugin, answer);
  answer.step = &probing;
  const auto [outcome, library] = plugin.probe(TRACEBAY_PROBE_THOROUGH);
  set(answer.library, library);
  set(answer.obstacle, outcome.failed() ? outcome.message : "");
}

// What it fails at is left to a real session, which has the user's settings and environment.
void run_session(const std::string& path, Answer& answer) {
  session::Setup setup;
  setup.backends.push_back({loader::open_plugin(path), false});
  answer.step = &creating;
  const auto session = std::make_shared<session::Session>(
      setup, session::Session::Output{"/dev/null/nowhere", ""}, session::Reporter());
  answer.step = &starting;
  session->start();
  answer.step = &stopping;
  session->destroy();
}

// Gives the child's wait status, or nothing if it hung.
std::optional<int> await(pid_t child, const Answer& answer) {
  const Step* step = &loading;
  auto since = std::chrono::steady_clock::now();
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const auto now = std::chrono::steady_clock::now();
    if (const Step* latest = answer.step; latest != step && latest != nullptr) {
      step = latest;
      since = now;
    } else if (now - since > step->patience) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return std::nullopt;
    }
    std::this_thread::sleep_for(1ms);
  }
  return status;
}

void run_apart(const std::function<void()>& body, Answer& answer) {
  answer.step = &loading;
  const pid_t child = fork();
  if (child < 0) {
    throw Error("cannot start a process: " + errno_text(errno));
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    try {
      body();
    } catch (const std::exception& error) {
      set(answer.obstacle, error.what());
    }
    answer.step = nullptr;
    _exit(0);
  }
  const std::optional<int> status = await(child, answer);
  if (const Step* step = answer.step) {
    const bool crashed = status && WIFSIGNALED(*status);
    set(answer.obstacle, crashed
                             ? concat("it crashed ", step->name, ": ", strsignal(WTERMSIG(*status)))
                             : concat(status ? "it ended the process " : "it hung ", step->name));
  }
}

}  // namespace

Trial try_plugin(const std::string& path, const std::optional<std::string>& wanted) {
  void* shared =
      mmap(nullptr, sizeof(Answer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) {
    throw Error("cannot start a process: " + errno_text(errno));
  }
  auto& answer = *new (shared) Answer{};
  run_apart([&] { load_and_probe(path, wanted, answer); }, answer);
  // Also if it is unavailable, since a session starts it all the same.
  if (answer.step == nullptr && *answer.name.text != '\0' &&
      (!wanted || *wanted == answer.name.text)) {
    run_apart([&] { run_session(path, answer); }, answer);
  }
  using loader::text_of;
  Trial trial{text_of(answer.name), text_of(answer.version), answer.abi_version,
              text_of(answer.library), text_of(answer.obstacle)};
  if (answer.states_settings) {
    trial.settings.emplace();
    for (const auto& [key, usual, help] :
         std::span(answer.settings).first(std::min(answer.setting_count, max_settings))) {
      trial.settings->push_back({text_of(key), text_of(usual), text_of(help)});
    }
  }
  munmap(shared, sizeof(Answer));
  return trial;
}

}  // namespace tracebay::cli
