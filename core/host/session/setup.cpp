#include "core/host/session/setup.hpp"

#include <array>

#include "core/support/error.hpp"
#include "core/support/log.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::session {

Setup make_setup(const Request& request, const std::string& library_folder) {
  Config config = request.config.text ? load_config(*request.config.text, request.config.origin)
                                      : load_config(environment(config_variable), config_variable);
  for (const Override& override : request.overrides) {
    apply(override, config);
  }

  loader::Catalogue catalogue = loader::discover(library_folder);
  const std::array<loader::BackendList, 3> lists{{
      {config.backends.value_or(""), config.origin + ": backends"},
      {environment(backends_variable), backends_variable},
      {request.backends.text.value_or(""), request.backends.origin},
  }};
  auto backends = loader::select(catalogue, lists);
  for (const auto& [name, settings] : config.sections) {
    if (!loader::is_known(catalogue, name)) {
      throw invalid_argument(
          concat(unknown_key_message(config.origin, name), "; ", catalogue.known_names()));
    }
  }
  return {std::move(config), std::move(backends), std::move(catalogue.skipped)};
}

void warn_of_skipped(const Setup& setup) {
  for (const loader::Skipped& skipped : setup.skipped) {
    log::warning(concat("skipped ", skipped.path, ": ", skipped.reason));
  }
}

}  // namespace tracebay::session
