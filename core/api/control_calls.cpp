// The C functions that pause, resume and take snapshots.
#include "core/api/functions.h"
#include "core/api/status.hpp"
#include "core/host/session/session.hpp"
#include "core/trace/export/export.hpp"
#include "core/trace/input/capture/capture_folder.hpp"
#include "core/trace/input/capture/captures.hpp"
#include "core/trace/input/capture/snapshot.hpp"

using namespace tracebay;

namespace {

std::shared_ptr<session::Session> running_session() {
  std::shared_ptr<session::Session> running = session::Session::running();
  if (!running) {
    throw wrong_state("nothing is recording");
  }
  return running;
}

}  // namespace

tracebay_status own_pause() {
  return api::guarded("tracebay_pause", [] { running_session()->pause(); });
}

tracebay_status own_resume() {
  return api::guarded("tracebay_resume", [] { running_session()->resume(); });
}

tracebay_status own_snapshot(const char* path) {
  return api::guarded("tracebay_snapshot", [&] {
    api::require_pointer(path, "path");
    const std::shared_ptr<session::Session> running = running_session();
    running->capture().open_board();
    running->collect();
    running->capture().show_life();
    const std::vector<std::string> files = capture::files_of_stem(running->capture().stem());
    if (files.empty()) {
      throw Error("the capture has no file: " + running->capture().path());
    }
    if (exporting::is_export_path(path)) {
      const capture::ScratchSnapshot scratch(files);
      exporting::export_timeline(*timeline::open_captures({scratch.folder()}), path);
    } else {
      capture::take_snapshot(files, path, "");
    }
  });
}
