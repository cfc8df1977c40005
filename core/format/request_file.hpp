// The file through which a command asks something of all processes of a capture folder.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "core/format/format.hpp"

namespace tracebay::capture {

inline std::string request_path(const std::string& folder) {
  return folder + "/" + std::string(request_name);
}

// All zero if there is none.
inline Request read_request(const std::string& path) {
  Request request{};
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (file < 0) {
    return {};
  }
  const bool is_whole = read(file, &request, sizeof request) == sizeof request;
  close(file);
  return is_whole && request.magic == request_magic ? request : Request{};
}

inline bool wants_records(const Request& request, std::uint64_t now) {
  return request.records != 0 && (request.until == 0 || now < request.until);
}

}  // namespace tracebay::capture
