// The environment that makes a program trace itself.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/record/shared_folder.hpp"
#include "core/host/session/reporter.hpp"
#include "core/host/session/setup.hpp"

namespace tracebay::cli {

class Launch {
public:
  explicit Launch(const SharedFolder& folder) : folder_(folder) {}

  void set(const std::string& name, std::string value);

  // Preloads the host, hands on the setup, and has each backend check its settings and add what it
  // needs. Throws an invalid argument for a bad setting.
  void prepare(const session::Setup& setup, const session::Request& request,
               const session::Reporter& reporter);

  // This process's environment with the changes, as NAME=VALUE.
  [[nodiscard]] std::vector<std::string> environment() const;

private:
  [[nodiscard]] std::string get(const std::string& name) const;
  void append(const std::string& name, const std::string& value);
  void set_for_plugin(const std::string& name, std::string value, std::uint32_t mode);
  [[nodiscard]] std::string fit_for_list(const std::string& path) const;
  [[nodiscard]] std::string fit_for_variable(const std::string& config) const;

  const SharedFolder& folder_;
  std::map<std::string, std::string> changes_;
};

}  // namespace tracebay::cli
