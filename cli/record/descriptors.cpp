#include "cli/record/descriptors.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/support/folders.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {

void reserve_standard_streams() {
  int descriptor = 0;
  do {
    descriptor = open("/dev/null", O_RDWR | O_CLOEXEC);
  } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  close(descriptor);
}

void let_go_of_inherited_descriptors() {
  // All of our own close on exec, and none that came through one does.
  close_descriptors([](int descriptor) {
    return descriptor != STDERR_FILENO && (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) == 0;
  });
  reserve_standard_streams();
}

void close_descriptors(const std::function<bool(int)>& is_to_close) {
  for (const std::string& name : list_folder("/proc/self/fd")) {
    if (const auto descriptor = whole_number<int>(name); descriptor && is_to_close(*descriptor)) {
      close(*descriptor);
    }
  }
}

}  // namespace tracebay::cli
