#include "core/host/loader/plugin.hpp"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>

#include "core/host/loader/library_file.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"

namespace tracebay::loader {
namespace {

constexpr const char* entry_symbol = "tracebay_plugin_entry";
constexpr std::size_t required_size = offsetof(tracebay_plugin, get_extension);

using Entry = decltype(tracebay_plugin_entry);

// Boost wraps the system loader's words, which name the cause, in a generic error of its own.
std::string loader_message(std::string_view text, const std::string& path) {
  constexpr std::string_view opening = "(dlerror: ";
  if (const std::size_t start = text.find(opening); start != std::string_view::npos) {
    text.remove_prefix(start + opening.size());
    text = text.substr(0, text.rfind(')'));
  }
  if (text.starts_with(path + ": ")) {
    text.remove_prefix(path.size() + 2);
  }
  return std::string(text);
}

Entry* load_entry(const std::string& path) {
  namespace dll = boost::dll;
  dll::shared_library library;
  try {
    library.load(path, dll::load_mode::rtld_now | dll::load_mode::rtld_local);
  } catch (const std::exception& error) {
    throw Error("it cannot be loaded: " + loader_message(error.what(), path));
  }
  // Boost.DLL closes its handle, and code that has run must never be unmapped.
  dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  if (!library.has(entry_symbol)) {
    throw Error(std::string("it does not export ") + entry_symbol);
  }
  return &library.get<Entry>(entry_symbol);
}

bool is_backend_name(std::string_view name) {
  return !name.empty() && name.size() <= 64 &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

// These mean something else in a selection, a configuration or a trace.
bool is_reserved(std::string_view name) {
  return name == "all" || name == "none" || name == "host" || name == "activities" ||
         name == "backends" || name == "memory_budget_mb" || name == "min_free_mb" ||
         name == "stop_wait_ms";
}

tracebay_plugin vetted_table(const tracebay_plugin* theirs) {
  const std::string ours = abi_version_text(TRACEBAY_ABI_VERSION);
  if (theirs == nullptr) {
    throw Error("it declined this host, whose ABI is " + ours);
  }
  const tracebay_plugin table = sized_copy(theirs);
  if (table.size != 0 &&
      TRACEBAY_VERSION_MAJOR(table.abi_version) != TRACEBAY_VERSION_MAJOR(TRACEBAY_ABI_VERSION)) {
    throw Error("it is built for ABI " + abi_version_text(table.abi_version) +
                ", and this host has " + ours);
  }
  if (table.size < required_size) {
    throw Error("its table has " + std::to_string(table.size) + " bytes, and needs at least " +
                std::to_string(required_size));
  }
  if (!table.name || !table.version || !table.probe || !table.create || !table.start ||
      !table.flush || !table.stop || !table.destroy) {
    throw Error("a required member of its table is null");
  }
  if (!is_backend_name(table.name) || is_reserved(table.name)) {
    throw Error("its name '" + std::string(table.name) +
                "' is reserved, or is not made of lower-case letters, digits and '_'");
  }
  return table;
}

}  // namespace

std::string text_of(const tracebay_message& message) {
  return {message.text, strnlen(message.text, sizeof message.text)};
}

Availability Plugin::probe(std::uint32_t flags) const {
  tracebay_message library{};
  Outcome outcome =
      call_plugin([&](tracebay_message* message) { return table.probe(flags, &library, message); });
  return {std::move(outcome), text_of(library)};
}

Plugin open_plugin(const std::string& absolute_path) {
  check_library_file(absolute_path);
  prepare_for_foreign_exceptions();
  Entry* entry = load_entry(absolute_path);
  const tracebay_plugin* theirs = nullptr;
  const Outcome outcome = call_plugin([&](tracebay_message*) {
    theirs = entry(TRACEBAY_ABI_VERSION);
    return TRACEBAY_OK;
  });
  if (outcome.failed()) {
    throw Error(outcome.message);
  }
  const tracebay_plugin table = vetted_table(theirs);
  return {absolute_path, table.name, table.version, table};
}

std::string abi_version_text(std::uint32_t version) {
  return std::to_string(TRACEBAY_VERSION_MAJOR(version)) + "." +
         std::to_string(TRACEBAY_VERSION_MINOR(version));
}

}  // namespace tracebay::loader
