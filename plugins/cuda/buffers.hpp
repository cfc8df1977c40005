// Lends CUPTI its buffers, and decodes those that come back.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <tracebay/sdk/buffer_pool.hpp>
#include <tracebay/sdk/sink.hpp>

#include "cupti.hpp"
#include "decoder.hpp"

namespace tracebay::cuda {

// CUPTI's callbacks have no context and can come late, so there is one of these, for ever.
class Buffers {
public:
  explicit Buffers(const Cupti& cupti);

  // From now until close, records go to this sink.
  void open(std::unique_ptr<Decoder> decoder, const sdk::Sink& sink);
  void name_stream(std::uint32_t stream, const char* name);
  // See Decoder::end_session_at.
  void end_session_now();
  void close();

  // CUPTI gives a buffer back once all the work in it has finished.
  void await_those_on_loan();
  [[nodiscard]] bool awaits_any();
  [[nodiscard]] bool has_any_on_loan();

  // How often CUPTI has asked for a buffer or given one back.
  [[nodiscard]] std::uint64_t exchanges() const { return exchanges_; }

private:
  static void lend(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records);
  static void take_back(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                        std::size_t size, std::size_t used);
  void decode(std::uint8_t* buffer, std::size_t used);
  void count_dropped(CUcontext context, std::uint32_t stream);

  const Cupti& cupti_;
  sdk::BufferPool pool_;
  std::atomic<std::uint64_t> exchanges_{0};

  std::mutex loans_mutex_;
  std::set<const std::uint8_t*> loans_;
  std::set<const std::uint8_t*> awaited_;

  std::mutex mutex_;
  std::optional<sdk::Sink> sink_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace tracebay::cuda
