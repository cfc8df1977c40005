// The lifecycle of a backend whose file a library of annotations loads, because a variable names
// it. The variable has room for one tool.
#pragma once

#include <sys/stat.h>
#include <tracebay/plugin.h>

#include <cstdlib>
#include <string>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/plugin_table.hpp>
#include <tracebay/sdk/vendor_library.hpp>

namespace tracebay::sdk {

// A base for the class that plugin_table takes.
class InjectedBackend {
public:
  static void probe(std::uint32_t /*flags*/, std::string& /*library*/) {}

  InjectedBackend(const tracebay_plugin_options& options, const char* variable,
                  CurrentSession<Context>& session)
      : variable_(variable), path_(options.path), context_(options), session_(session) {
    refuse_settings(options);
    if ((options.flags & TRACEBAY_CREATE_DRY) == 0 && context_.is_offered() && is_free()) {
      setenv(variable_, path_.c_str(), 1);
    }
  }

  void prepare_launch(const tracebay_launcher& launcher) const {
    context_.require();
    launcher.set_variable(launcher.context, variable_, path_.c_str(), TRACEBAY_VARIABLE_DEFAULT);
    if (!is_free() && !names_this_plugin()) {
      context_.warn(rivalry());
    }
  }

  tracebay_status start() {
    context_.require();
    if (!names_this_plugin()) {
      throw Error(TRACEBAY_UNAVAILABLE, rivalry());
    }
    session_.start(context_);
    is_started_ = true;
    return TRACEBAY_ARMED;
  }

  static void flush() {}

  void stop() {
    is_started_ = false;
    session_.stop();
  }

  void on_first_record() { session_.wake(); }

  void continue_in_child(bool still_armed) {
    if (is_started_) {
      session_.continue_in_child(still_armed);
    }
  }

private:
  [[nodiscard]] bool is_free() const { return environment(variable_).empty(); }

  [[nodiscard]] bool names_this_plugin() const {
    struct stat named{};
    struct stat own{};
    return stat(environment(variable_).c_str(), &named) == 0 && stat(path_.c_str(), &own) == 0 &&
           named.st_dev == own.st_dev && named.st_ino == own.st_ino;
  }

  [[nodiscard]] std::string rivalry() const {
    return std::string(variable_) +
           (is_free()
                ? " was taken back for another tool"
                : " names another tool, which gets the annotations: " + environment(variable_));
  }

  const char* variable_;
  std::string path_;
  Context context_;
  CurrentSession<Context>& session_;
  bool is_started_ = false;
};

}  // namespace tracebay::sdk
