// Kineto's JSON traces, and Tracebay's own exports, as timelines.
#pragma once

#include <memory>
#include <string>

#include "core/support/error.hpp"
#include "core/trace/input/kineto/event_store.hpp"
#include "core/trace/timeline/timeline.hpp"

namespace tracebay::import {

// Sound JSON that has no trace events.
class NotATrace : public Error {
public:
  using Error::Error;
};

class KinetoImporter {
public:
  explicit KinetoImporter(bool figures_only) : figures_only_(figures_only) {}

  // Parses the whole file once, so it may be a pipe. The timeline may outlive the importer.
  std::unique_ptr<timeline::Timeline> open(const std::string& path);

private:
  bool figures_only_;
  Storage storage_;
};

}  // namespace tracebay::import
