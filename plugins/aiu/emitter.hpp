// Gives one session's activities the names, categories, arguments and tracks of the trace.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/settling.hpp>
#include <tuple>

#include "activity.hpp"

namespace tracebay::aiu {

// For one thread at a time.
class Emitter {
public:
  Emitter(const sdk::Sink& sink, const Selection& selection);

  void kernel(const Kernel& kernel);
  void copy(const Copy& copy);
  void fill(const Work& work, std::uint64_t bytes);
  void memory(const MemoryOperation& memory);
  void call(const Call& call);

  // These count a record that cannot be decoded, and say why.
  void skip_kind(std::uint8_t kind) const;
  void skip_size(const char* noun, std::size_t size, std::size_t expected) const;

  void ignore_further_launches() { takes_launches_ = false; }
  [[nodiscard]] const sdk::AwaitedWork& awaited() const { return awaited_; }

  void flush() { batch_.flush(); }
  [[nodiscard]] const sdk::Sink& sink() const { return sink_; }

private:
  enum class Row { stream, copies, memory };

  // Work that took no time has the text "N/A" for a bandwidth, which takes a schema of its own.
  struct TransferSchemas {
    tracebay_id timed;
    tracebay_id instantaneous;
  };

  TransferSchemas declare_transfer(std::uint32_t kind, const char* category);
  void transfer(TransferSchemas schemas, tracebay_id track, const Work& work, std::string_view name,
                std::string_view call, std::uint64_t bytes, std::optional<std::uint32_t> operation,
                const std::optional<Peers>& peers = {});

  // 0, with the loss counted, once junk ids have filled the table.
  tracebay_id track(std::uint32_t device, Row row, std::uint32_t number,
                    const char* name = nullptr);
  tracebay_id total_schema(std::uint32_t device);
  tracebay_id intern(std::string_view text);

  sdk::Sink sink_;
  bool wants_memory_;
  bool wants_kernels_;
  bool takes_launches_ = true;
  sdk::AwaitedWork awaited_;
  std::uint32_t process_;
  tracebay_id kernel_schema_;
  TransferSchemas copy_schemas_;
  TransferSchemas fill_schemas_;
  TransferSchemas release_schemas_;
  std::array<tracebay_id, 4> call_schemas_;  // By CallRole.
  std::map<std::uint32_t, tracebay_id> total_schemas_;
  std::map<std::tuple<std::uint32_t, Row, std::uint32_t>, tracebay_id> tracks_;
  std::map<std::string, tracebay_id, std::less<>> texts_;
  sdk::RecordBatch batch_;
};

}  // namespace tracebay::aiu
