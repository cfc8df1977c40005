// Gives one session's activities the names, categories, arguments and tracks of the trace.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tracebay/sdk/context.hpp>
#include <tracebay/sdk/record_batch.hpp>
#include <tracebay/sdk/settling.hpp>
#include <tuple>

#include "activity.hpp"
#include "arguments.hpp"
#include "external_ids.hpp"

namespace tracebay::aiu {

// For one thread at a time.
class Emitter {
public:
  Emitter(const sdk::Context& sink, const Selection& selection, IdStamp stamp);

  void kernel(const Kernel& kernel);
  void copy(const Copy& copy);
  void fill(const Work& work, std::uint64_t bytes);
  void memory(const MemoryOperation& memory);
  void call(const Call& call);
  void thread(std::uint32_t process, std::uint32_t thread, std::string_view name) const;

  // These count a record that cannot be decoded, and say why.
  void skip_kind(std::uint8_t kind) const;
  void skip_size(const char* noun, std::size_t size, std::size_t expected) const;

  void ignore_further_launches() { takes_launches_ = false; }
  [[nodiscard]] const sdk::AwaitedWork& awaited() const { return awaited_; }

  void flush() { batch_.flush(); }
  [[nodiscard]] const sdk::Sink& sink() const { return sink_; }

private:
  enum class Row { stream, copies, memory, cycles };

  // Work that took no time has the text "N/A" for a bandwidth, which takes a schema of its own.
  struct TransferSchemas {
    tracebay_id timed;
    tracebay_id instantaneous;
  };

  TransferSchemas declare_transfer(std::uint32_t kind, const char* category, bool is_copy);
  Arguments transfer_arguments(const Work& work, std::string_view call, std::uint64_t bytes);
  void add_transfer(TransferSchemas schemas, tracebay_id track, const Work& work,
                    std::string_view name, const Arguments& arguments);
  void add_memory_work(TransferSchemas schemas, tracebay_id track, Work work, std::string_view name,
                       Arguments arguments);
  void add(tracebay_record record, const Arguments& arguments);
  void append(Arguments& arguments, const Details& details);
  void count_cycles(const Kernel& kernel);
  tracebay_id call_schema(const Call& call);

  // 0, with the loss counted, once junk ids have filled the table.
  tracebay_id track(std::uint32_t device, Row row, std::uint32_t number,
                    const char* name = nullptr);
  tracebay_id total_schema(std::uint32_t device);
  tracebay_id intern(std::string_view text);

  sdk::Context sink_;
  Selection selection_;
  IdStamp stamp_;
  bool takes_launches_ = true;
  bool has_estimates_ = false;
  sdk::AwaitedWork awaited_;
  std::uint32_t process_;
  tracebay_id kernel_schema_;
  tracebay_id cycles_schema_ = 0;
  TransferSchemas copy_schemas_;
  TransferSchemas collective_schemas_;
  TransferSchemas fill_schemas_;
  TransferSchemas release_schemas_;
  std::map<std::pair<CallRole, const char*>, tracebay_id> call_schemas_;
  std::map<std::uint32_t, tracebay_id> total_schemas_;
  std::map<std::tuple<std::uint32_t, Row, std::uint32_t>, tracebay_id> tracks_;
  std::map<std::string, tracebay_id, std::less<>> texts_;
  sdk::RecordBatch batch_;
};

}  // namespace tracebay::aiu
