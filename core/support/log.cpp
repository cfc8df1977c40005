#include "core/support/log.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <optional>

#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace tracebay::log {
namespace {

using Level = spdlog::level::level_enum;

std::atomic<Level> threshold{Level::warn};
std::atomic<dev_t> stderr_device{0};
std::atomic<ino_t> stderr_inode{0};

class StderrSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    write_without_signals(STDERR_FILENO, {line.data(), line.size()});
  }
  void flush_() override {}
};

std::optional<Level> level_named(const std::string& name) {
  if (name.empty()) {
    return Level::warn;
  }
  const Level level = spdlog::level::from_str(name);
  return level != Level::off || name == "off" || name == "none" ? std::optional(level)
                                                                : std::nullopt;
}

// A logger per message: messages are rare, and so there is no lock for a fork to inherit.
bool write(Level level, std::string_view text) {
  struct stat file{};
  if (level < threshold || fstat(STDERR_FILENO, &file) != 0 || file.st_dev != stderr_device ||
      file.st_ino != stderr_inode) {
    return false;
  }
  spdlog::logger logger("tracebay", std::make_shared<StderrSink>());
  logger.set_level(Level::trace);
  logger.set_pattern("%n: %l: %v");
  const std::string shown = printable(text);
  logger.log(level, spdlog::string_view_t(shown));
  return true;
}

}  // namespace

void attach_to_stderr() {
  struct stat file{};
  fstat(STDERR_FILENO, &file);
  stderr_device = file.st_dev;
  stderr_inode = file.st_ino;

  const std::string name = trimmed_lower(environment("TRACEBAY_LOG"));
  const std::optional<Level> level = level_named(name);
  threshold = level.value_or(Level::warn);
  if (!level) {
    warning("TRACEBAY_LOG: unknown level '" + name + "'; use debug, info, warning, error or off");
  }
}

bool debug(std::string_view text) { return write(Level::debug, text); }
bool info(std::string_view text) { return write(Level::info, text); }
bool warning(std::string_view text) { return write(Level::warn, text); }
bool error(std::string_view text) { return write(Level::err, text); }

}  // namespace tracebay::log
