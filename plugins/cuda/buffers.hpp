// Lends CUPTI its buffers, and decodes those that come back.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <tracebay/sdk/buffer_pool.hpp>
#include <tracebay/sdk/sink.hpp>
#include <vector>

#include "client.hpp"
#include "decoder.hpp"

namespace tracebay::cuda {

// CUPTI's callbacks have no context and can come late, so there is one of these, for ever.
class Buffers {
public:
  enum class Look {
    overdue,  // Only into those that were out at the last look too. A healthy run has few.
    all,
  };

  Buffers(const Cupti& cupti, const Client& client);

  // From now until close, records go to this sink.
  void open(std::unique_ptr<Decoder> decoder, const sdk::Sink& sink);
  void name_stream(std::uint32_t stream, const char* name);
  // See Decoder::end_session_at.
  void end_session_at(std::uint64_t time);
  void close();
  // What is still out has gone to another client.
  void write_off_loans();

  // CUPTI gives a buffer back once all the work in it has finished.
  void await_those_on_loan();
  [[nodiscard]] bool awaits_any();
  [[nodiscard]] bool has_any_on_loan();

  // Decodes the finished work in buffers that CUPTI holds back. Gives the rest, in launch order.
  std::vector<UnfinishedWork> look_into_loans(Look which);

  // How often CUPTI has asked for a buffer or given one back.
  [[nodiscard]] std::uint64_t exchanges() const { return exchanges_; }

private:
  static void lend(std::uint8_t** buffer, std::size_t* size);
  static void take_back(std::uint8_t* buffer, std::size_t used);
  void decode_buffer(std::uint8_t* buffer, std::size_t used);
  void decode(const CUpti_Activity& record);
  void count_dropped();

  const Cupti& cupti_;
  const Client& client_;
  sdk::BufferPool pool_;
  std::atomic<std::uint64_t> exchanges_{0};

  std::mutex loans_mutex_;
  std::map<const std::uint8_t*, std::uint64_t> loans_;  // With the exchange that lent each.
  std::set<const std::uint8_t*> awaited_;

  std::mutex mutex_;  // Taken before the other.
  std::optional<sdk::Sink> sink_;
  std::unique_ptr<Decoder> decoder_;
  std::uint64_t exchanges_at_last_look_ = 0;
  std::map<const std::uint8_t*, std::set<std::size_t>> decoded_early_;  // Offsets, by buffer.
};

}  // namespace tracebay::cuda
