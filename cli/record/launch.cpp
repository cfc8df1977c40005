#include "cli/record/launch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cli/installation.hpp"
#include "core/host/session/session.hpp"
#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {
namespace {

constexpr const char* preload_variable = "LD_PRELOAD";
constexpr std::size_t max_inline_config = 100'000;  // The kernel's limit is 128 KiB a variable.

}  // namespace

void Launch::set(const std::string& name, std::string value) { changes_[name] = std::move(value); }

std::string Launch::get(const std::string& name) const {
  const auto changed = changes_.find(name);
  return changed != changes_.end() ? changed->second : tracebay::environment(name.c_str());
}

// Lists of paths cannot quote a colon, nor LD_PRELOAD a space, so such a folder gets an alias.
std::string Launch::fit_for_list(const std::string& path) const {
  if (!path.starts_with('/') || path.find_first_of(" :") == std::string::npos ||
      access(path.c_str(), F_OK) != 0) {
    return path;
  }
  const std::string alias = folder_.new_path();
  if (symlink(parent_path(path).c_str(), alias.c_str()) != 0) {
    throw Error(concat("cannot preload ", path, ", whose path has a space or a colon: ", alias,
                       ": ", errno_text(errno)));
  }
  return alias + path.substr(path.rfind('/'));
}

std::string Launch::fit_for_variable(const std::string& config) const {
  if (config.size() <= max_inline_config) {
    return config;
  }
  std::string path = folder_.new_path();
  if (!(std::ofstream(path) << config << std::flush) || chmod(path.c_str(), 0644) != 0) {
    throw Error(concat("cannot write the configuration to ", path, ": ", errno_text(errno)));
  }
  return path;
}

void Launch::append(const std::string& name, const std::string& value) {
  std::vector<std::string> list = split(get(name), ':');
  if (std::find(list.begin(), list.end(), value) == list.end()) {
    list.push_back(fit_for_list(value));
  }
  set(name, join(list, ":"));
}

void Launch::set_for_plugin(const std::string& name, std::string value, std::uint32_t mode) {
  if (mode == TRACEBAY_VARIABLE_APPEND) {
    append(name, value);
  } else if (get(name).empty()) {
    set(name, std::move(value));
  }
}

void Launch::prepare(const session::Setup& setup, const session::Request& request,
                     const session::Reporter& reporter) {
  const std::string preload = library_folder() + "/tracebay/preload.so";
  for (const std::string& library : {library_folder() + "/libtracebay.so.0", preload}) {
    if (access(library.c_str(), R_OK) != 0) {
      throw Error(concat("cannot read ", library, ": ", errno_text(errno)));
    }
  }
  append(preload_variable, preload);
  // AddressSanitizer ends a program in which another library is preloaded before its own.
  if (get("ASAN_OPTIONS").find("verify_asan_link_order") == std::string::npos) {
    append("ASAN_OPTIONS", "verify_asan_link_order=0");
  }

  if (const std::string list(trimmed(request.backends.text.value_or(""))); !list.empty()) {
    const std::string earlier = get(session::backends_variable);
    set(session::backends_variable,
        list.starts_with('-') && !earlier.empty() ? concat(earlier, ",", list) : list);
  }
  // Its text, since the file may be a pipe, or change while the program runs.
  if (request.config.text || !request.overrides.empty() || !get(session::config_variable).empty()) {
    set(session::config_variable, fit_for_variable(setup.config.json));
  }

  const tracebay_launcher launcher{
      sizeof launcher, 0, this,
      [](void* context, const char* name, const char* value, std::uint32_t mode) {
        if (name != nullptr && value != nullptr) {
          guarded_call([&] { static_cast<Launch*>(context)->set_for_plugin(name, value, mode); });
        }
      }};
  const auto dry = std::make_shared<session::Session>(setup, session::Session::Output{}, reporter,
                                                      TRACEBAY_CREATE_DRY);
  for (const auto& backend : dry->backends()) {
    if (const loader::Outcome outcome = backend->prepare_launch(launcher); outcome.failed()) {
      reporter.state(backend->plugin().name, backend->named(), outcome.status, outcome.message);
    }
  }
  dry->destroy();
}

std::vector<std::string> Launch::environment() const {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!changes_.contains(std::string(text.substr(0, text.find('='))))) {
      entries.emplace_back(text);
    }
  }
  for (const auto& [name, value] : changes_) {
    entries.push_back(concat(name, "=", value));
  }
  return entries;
}

}  // namespace tracebay::cli
