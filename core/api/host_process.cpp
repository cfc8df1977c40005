#include "core/api/host_process.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "core/api/copies.hpp"
#include "core/api/exit.hpp"
#include "core/api/recording.hpp"
#include "core/api/remote_control.hpp"
#include "core/api/session_table.hpp"
#include "core/api/triggers.hpp"
#include "core/support/folders.hpp"
#include "core/support/process.hpp"

namespace tracebay::api {
namespace {

void after_fork_in_child() {
  guarded_call([] {
    own_exit_after_fork();
    forget_sessions_after_fork();
    resume_recording_in_child();
  });
}

void open_to_outside(const std::shared_ptr<session::Session>& session) {
  if (session->obeys_from()) {
    serve_requests(session);
    watch_triggers(session);
  }
}

}  // namespace

std::string library_folder() {
  // Kept, since the loader's name for the library may be relative to a former directory.
  static const std::string* const folder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<const void*>(&join_process), &library);
    std::error_code error;
    const std::string path = library.dli_fname != nullptr ? library.dli_fname : "";
    const std::string real = std::filesystem::canonical(path, error).string();
    return new std::string(parent_path(error && path.starts_with('/') ? path : real));
  }();
  return *folder;
}

void join_process() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    session::Session::on_running_change = announce_recording;
    session::Session::on_start = open_to_outside;
    pthread_atfork(hold_recording_for_fork, release_recording_after_fork, after_fork_in_child);
    install_exit_handlers();
  });
}

}  // namespace tracebay::api
