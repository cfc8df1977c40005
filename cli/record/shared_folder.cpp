#include "cli/record/shared_folder.hpp"

#include <sys/stat.h>

#include "core/support/error.hpp"
#include "core/support/folders.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {

// $TMPDIR comes last, since it is often closed to other users, or on the job's own disk.
SharedFolder::SharedFolder() {
  const std::string name = "/tracebay-" + unique_token();
  for (const std::string& path : {"/tmp" + name, "/dev/shm" + name, temporary_path()}) {
    if (mkdir(path.c_str(), 0700) == 0) {
      chmod(path.c_str(), 0711);
      path_ = path;
      return;
    }
  }
}

SharedFolder::~SharedFolder() { remove_flat_folder(path_.c_str()); }

std::string SharedFolder::new_path() const {
  if (path_.empty()) {
    throw Error("no temporary folder could be made in /tmp, /dev/shm or $TMPDIR");
  }
  return concat(path_, "/", unique_token());
}

}  // namespace tracebay::cli
