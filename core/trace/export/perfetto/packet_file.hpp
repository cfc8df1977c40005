// A Perfetto trace file: packets, deflated in blocks.
#pragma once

#include <string>
#include <string_view>

#include "core/trace/export/output_file.hpp"

namespace tracebay::exporting::perfetto {

class PacketFile {
public:
  explicit PacketFile(OutputFile& file) : file_(file) {}

  void add(std::string_view packet);
  void flush();

private:
  OutputFile& file_;
  std::string block_;
  std::string compressed_;
};

}  // namespace tracebay::exporting::perfetto
