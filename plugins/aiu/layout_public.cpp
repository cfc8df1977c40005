// The build without IBM's headers. The kernel record is the only one whose number and layout are
// public, so it is the only one that is asked for.
#include <cstring>
#include <string>
#include <tracebay/sdk/clock.hpp>

#include "layout.hpp"

namespace tracebay::aiu::layout {
namespace {

constexpr std::uint8_t compute_kind = 1;

struct Compute {
  std::uint8_t activity_kind;
  std::uint8_t operation_kind;
  std::uint32_t device_id;
  std::uint32_t context_id;
  std::uint32_t stream_id;
  std::uint32_t correlation_id;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t queued;
  std::uint64_t submitted;
  std::uint64_t local_memory_total;
  char name[128];
};
static_assert(sizeof(Compute) == 192 && offsetof(Compute, name) == 64);

// Five cycle counters were appended in 2026.
constexpr std::size_t size_with_cycles = 232;

bool is_believable(const Compute& record) {
  constexpr std::uint64_t day_ns = 86'400'000'000'000;
  const std::uint64_t now = sdk::now_ns(CLOCK_REALTIME);
  return std::memchr(record.name, 0, sizeof record.name) != nullptr &&
         now - day_ns < record.start && record.start <= record.end && record.end < now + day_ns;
}

}  // namespace

const char* limitation() {
  return "this build has no libaiupti SDK, so it records only kernels, and cannot link them to "
         "ranges or operators. For launches, copies and memory, run this in Tracebay's sources: "
         "scripts/build-plugin aiu -Daiu_sdk=/opt/ibm/spyre/runtime";
}

const char* required_symbol() { return nullptr; }

bool reads_external_ids() { return false; }

std::vector<int> kinds(const Selection& selection) {
  return selection.kernels ? std::vector<int>{compute_kind} : std::vector<int>{};
}

std::size_t record_size(std::uint8_t kind) { return kind == compute_kind ? sizeof(Compute) : 0; }

void decode(std::span<const std::uint8_t> record, Emitter& emitter) {
  if (record[0] != compute_kind) {
    emitter.skip_kind(record[0]);
    return;
  }
  if (record.size() < sizeof(Compute)) {
    emitter.skip_size("kernel", record.size(), sizeof(Compute));
    return;
  }
  const auto compute = read_as<Compute>(record);
  if (record.size() != sizeof(Compute) && record.size() != size_with_cycles) {
    emitter.sink().warn("kernel records have " + std::to_string(record.size()) +
                        " bytes, an unverified layout, so only believable ones are kept. Rebuild "
                        "the plugin with -Daiu_sdk to be sure of them");
    if (!is_believable(compute)) {
      emitter.sink().report_loss("unbelievable record of unverified layout");
      return;
    }
  }
  emitter.kernel(kernel_of(compute));
}

}  // namespace tracebay::aiu::layout
