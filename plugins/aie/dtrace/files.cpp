#include "dtrace/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <memory>
#include <system_error>
#include <tracebay/sdk/clock.hpp>

#include "dtrace/json.hpp"

namespace tracebay::aie {
namespace {

[[noreturn]] void fail(const std::string& what, int error = errno) {
  throw std::system_error(error, std::generic_category(), what);
}

struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  ~Descriptor() {
    if (number >= 0) {
      close(number);
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number;
};

std::string working_folder() {
  std::array<char, PATH_MAX> folder{};
  if (getcwd(folder.data(), folder.size()) == nullptr) {
    fail("cannot find the working folder");
  }
  return folder.data();
}

// An error number, or 0.
int write_all(int descriptor, std::string_view text) {
  // Past this limit, a write would raise SIGXFSZ in the program.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && text.size() > limit.rlim_cur) {
    return EFBIG;
  }
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) {
      return errno;
    }
    text.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
  }
  return 0;
}

}  // namespace

std::optional<FileVersion> version_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return FileVersion{status.st_ino, static_cast<std::uint64_t>(status.st_size),
                     (static_cast<std::uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000U) +
                         static_cast<std::uint64_t>(status.st_mtim.tv_nsec)};
}

std::string unique_word() {
  static std::atomic<std::uint64_t> serial;
  // Containers can share a folder and a pid, but hardly the nanosecond too.
  return std::to_string(getpid()) + "x" + std::to_string(serial++) + "x" +
         std::to_string(sdk::now_ns(CLOCK_REALTIME) % 1'000'000'000);
}

ScratchFile::ScratchFile(std::string_view text) {
  const std::string folder = working_folder();
  path_ = folder + "/.aie_dtrace_" + unique_word() + ".ct";
  const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (const int error = file.number < 0 ? errno : write_all(file.number, text); error != 0) {
    if (file.number >= 0) {
      unlink(path_.c_str());
    }
    fail("cannot write a control file in " + folder, error);
  }
}

ScratchFile::~ScratchFile() {
  if (!path_.empty()) {
    unlink(path_.c_str());
  }
}

std::string ScratchFile::keep_as(const std::string& name) {
  std::string kept = path_.substr(0, path_.rfind('/') + 1) + name;
  if (std::rename(path_.c_str(), kept.c_str()) != 0) {
    fail("cannot write " + kept);
  }
  path_.clear();
  return kept;
}

std::string read_file(const std::string& path) {
  // Without O_NONBLOCK, a pipe of that name would hold the program for ever.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.number < 0 || fstat(file.number, &status) != 0) {
    fail("cannot open it");
  }
  if (static_cast<std::uint64_t>(status.st_size) > max_result_bytes) {
    throw BadInput("it is larger than 1 GiB");
  }
  std::string text(static_cast<std::size_t>(status.st_size), '\0');
  for (std::size_t filled = 0; filled < text.size();) {
    const ssize_t count = read(file.number, text.data() + filled, text.size() - filled);
    if (count < 0 && errno != EINTR) {
      fail("cannot read it");
    }
    if (count == 0) {
      text.resize(filled);
    }
    filled += count > 0 ? static_cast<std::size_t>(count) : 0;
  }
  return text;
}

std::vector<ResultFile> list_results(std::string_view first, std::string_view last) {
  std::vector<ResultFile> files;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("."), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view path = entry->d_name;
    const bool is_python = path.ends_with(".py");
    const auto name = is_python || path.ends_with(".json")
                          ? read_result_name(path.substr(0, path.rfind('.')))
                          : std::nullopt;
    if (name && name->time >= first && name->time <= last) {
      files.push_back({*name, std::string(path), is_python});
    }
  }
  return files;
}

}  // namespace tracebay::aie
