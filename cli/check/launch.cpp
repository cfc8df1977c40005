#include "cli/check/launch.hpp"

#include <cstdlib>

#include "cli/check/child.hpp"
#include "cli/check/instance.hpp"
#include "core/support/process.hpp"

namespace tracebay::check {
namespace {

void set_variable(void* any_set, const char* name, const char* value, std::uint32_t mode) {
  const bool is_name = name != nullptr && *name != '\0' && std::strchr(name, '=') == nullptr;
  if (!tell::require(is_name && value != nullptr && mode <= TRACEBAY_VARIABLE_APPEND,
                     Check::declarations,
                     "prepare set a variable with a bad name, value or mode")) {
    return;
  }
  const std::string list = environment(name);
  if (mode == TRACEBAY_VARIABLE_APPEND) {
    setenv(name, (list.empty() ? value : list + ":" + value).c_str(), 1);
  } else {
    setenv(name, value, 0);
  }
  *static_cast<bool*>(any_set) = true;
}

}  // namespace

bool prepare_launch(const loader::Plugin& plugin, const Request& request) {
  Instance dry(plugin, request, {.flags = TRACEBAY_CREATE_DRY});
  if (dry.created().failed()) {
    return false;
  }
  bool any_set = false;
  const tracebay_launcher launcher{sizeof(tracebay_launcher), 0, &any_set, set_variable};
  if (const auto prepare =
          plugin.extension<tracebay_launch_extension>(TRACEBAY_EXTENSION_LAUNCH).prepare) {
    checked_call("prepare", {}, [&](tracebay_message* message) {
      return prepare(dry.handle(), &launcher, message);
    });
  }
  dry.destroy();
  return any_set;
}

}  // namespace tracebay::check
