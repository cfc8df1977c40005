// A temporary folder for what `record` and the traced processes share. Its files have names that
// nobody can list or guess, so they need not be private, and a job that drops root still has them.
#pragma once

#include <string>

namespace tracebay::cli {

class SharedFolder {
public:
  SharedFolder();
  ~SharedFolder();
  SharedFolder(const SharedFolder&) = delete;
  SharedFolder& operator=(const SharedFolder&) = delete;

  // Creates nothing. Throws if there is no folder.
  [[nodiscard]] std::string new_path() const;

private:
  std::string path_;
};

}  // namespace tracebay::cli
