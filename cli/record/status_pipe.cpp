#include "cli/record/status_pipe.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/log.hpp"
#include "core/support/text.hpp"

namespace tracebay::cli {

StatusPipe::StatusPipe(const SharedFolder& folder) {
  try {
    const std::string path = folder.new_path();
    if (mkfifo(path.c_str(), 0600) == 0 && chmod(path.c_str(), 0666) == 0) {
      descriptor_ = open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    }
    if (descriptor_ < 0) {
      throw Error(concat(path, ": ", errno_text(errno)));
    }
    path_ = path;
    reports_.complete = true;
  } catch (const Error& error) {
    log::warning(concat("processes cannot report their losses: ", error.what()));
  }
}

StatusPipe::~StatusPipe() { close(descriptor_); }

void StatusPipe::read() {
  std::array<char, 16384> block{};
  for (ssize_t size = 0; (size = ::read(descriptor_, block.data(), block.size())) > 0;) {
    unread_.append(block.data(), static_cast<std::size_t>(size));
    const std::size_t whole = unread_.rfind('\n') + 1;
    for (const std::string& line : split(std::string_view(unread_).substr(0, whole), '\n')) {
      reports_.add(line);
    }
    unread_.erase(0, whole);
  }
}

session::Reports StatusPipe::finish() {
  unlink(path_.c_str());
  read();
  close(std::exchange(descriptor_, -1));
  return std::move(reports_);
}

}  // namespace tracebay::cli
