// Builds the stand-in's records from what a test asks for, in the layout it was compiled with.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace stand_in {

// Mirrored by aiupti.py.
struct Request {
  const char* kind;     // "CMPT"
  const char* subject;  // A kernel's name, or "LAUNCH_CB", "HTOD", "RELEASE" or a number as text.
  const char* collective;
  const char* algorithm;
  std::uint64_t start, end, correlation, device, stream, context, thread;
  std::uint64_t bytes, address, data, queued, submitted, from_device, to_device;
  std::uint64_t estimated, power, firmware_begin, firmware_end, block, ts1, ts2, ts3, ts4, ts5;
  std::uint64_t collective_bytes, has_collective_id, collective_id;
  std::uint64_t operator_id, range_id, calibration;
};

// -1 if there is no such kind.
int kind_number(std::string_view name);
const char* kind_name(int number);

// 0 for a byte that starts no record.
std::size_t record_size(int kind);

// A request for an unknown kind gives a corrupt record.
std::vector<std::uint8_t> build(const Request& request);

}  // namespace stand_in
