// The C functions for backends and sessions.
#include "core/api/activities.hpp"
#include "core/api/functions.h"
#include "core/api/host_process.hpp"
#include "core/api/recording.hpp"
#include "core/api/session_table.hpp"
#include "core/api/status.hpp"
#include "core/host/loader/discovery.hpp"
#include "core/support/text.hpp"
#include "core/trace/export/export.hpp"

using namespace tracebay;
using namespace tracebay::api;

tracebay_status own_list_backends(tracebay_backend_visitor visit, void* context) {
  return guarded("tracebay_list_backends", [&] {
    require_pointer(visit, "visit");
    loader::Catalogue catalogue = loader::discover(library_folder());
    catalogue.open_all();
    for (const loader::Plugin& plugin : catalogue.plugins) {
      const auto [outcome, library] = plugin.probe(0);
      const tracebay_backend_info info{sizeof info,
                                       outcome.failed() ? 0U : 1U,
                                       plugin.name.c_str(),
                                       plugin.version.c_str(),
                                       plugin.path.c_str(),
                                       library.c_str(),
                                       outcome.failed() ? outcome.message.c_str() : ""};
      if (visit(context, &info) != 0) {
        return;
      }
    }
  });
}

tracebay_status own_session_create(const tracebay_session_options* options,
                                   tracebay_session* session) {
  return guarded("tracebay_session_create", [&] {
    require_pointer(session, "session");
    *session = 0;
    if (options != nullptr && options->size < offsetof(tracebay_session_options, backends)) {
      throw invalid_argument("options->size is not set");
    }
    *session = add_session(std::make_shared<FrameworkSession>(
        options != nullptr ? loader::sized_copy(options) : tracebay_session_options{}));
  });
}

tracebay_status own_session_start(tracebay_session session) {
  return guarded("tracebay_session_start", [&] { find_session(session)->start(); });
}

tracebay_status own_session_stop(tracebay_session session) {
  return guarded("tracebay_session_stop", [&] { find_session(session)->stop(); });
}

tracebay_status own_session_destroy(tracebay_session session) {
  return guarded("tracebay_session_destroy", [&] { take_session(session)->destroy(); });
}

tracebay_status own_session_export(tracebay_session session, const char* path) {
  return guarded("tracebay_session_export", [&] {
    require_pointer(path, "path");
    exporting::check_export_path(path);
    exporting::export_timeline(*find_session(session)->open_timeline(), path);
  });
}

tracebay_status own_session_read(tracebay_session session, tracebay_activity_visitor visit,
                                 void* context) {
  return guarded("tracebay_session_read", [&] {
    require_pointer(visit, "visit");
    visit_activities(*find_session(session)->open_timeline(), visit, context);
  });
}

tracebay_status own_session_read_counts(tracebay_session session, tracebay_counts_visitor visit,
                                        void* context) {
  return guarded("tracebay_session_read_counts", [&] {
    require_pointer(visit, "visit");
    for (const auto& [backend, state, source] : find_session(session)->accounts()) {
      const std::string loss = describe_loss(source);
      const std::string message = valid_utf8(
          concat(state.message, state.message.empty() || loss.empty() ? "" : "; ", loss));
      const tracebay_counts counts{sizeof counts,
                                   state.status,
                                   backend.c_str(),
                                   message.c_str(),
                                   source.emitted(),
                                   source.written,
                                   timeline::total(source.dropped),
                                   timeline::total(source.left_out)};
      if (visit(context, &counts) != 0) {
        return;
      }
    }
  });
}

tracebay_status own_shutdown() {
  return guarded("tracebay_shutdown", [] {
    for (const auto& session : take_all_sessions()) {
      session->destroy();
    }
    if (const auto whole_process = recording()) {
      whole_process->destroy();
    }
  });
}
