// The name of a capture folder that goes away with its session, or else with the process.
#pragma once

#include <string>

namespace tracebay::api {

class TemporaryFolder {
public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] std::string path() const;

  // For exit: it neither allocates nor locks.
  static void remove_all();

private:
  struct Slot;
  Slot* slot_;
};

}  // namespace tracebay::api
