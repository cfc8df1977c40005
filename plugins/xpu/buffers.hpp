// Lends buffers to PTI, and reads the records in them, each once.
//
// ptiFlushAllViews takes a buffer from under a thread that is writing to it, which loses the
// record or crashes. So while a session runs, records are read where they lie instead: a buffer
// is lent full of a marker, and a record is whole once no marker is left in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <tracebay/sdk/buffer_pool.hpp>
#include <vector>

#include "decoder.hpp"
#include "pti.hpp"

namespace tracebay::xpu {

// PTI's callbacks cannot be removed, so this lives as long as the process.
class Buffers {
public:
  static constexpr const char* rival_displaced =
      "another tool has used PTI in this process, and gets no more records from it";

  explicit Buffers(const Pti& pti);

  // Where records go from now on; null discards them. The old decoder is idle on return.
  void set_decoder(Decoder* decoder);

  // PTI's two callbacks.
  std::span<std::uint8_t> lend();
  void complete(const std::uint8_t* buffer, std::size_t used);

  // Reads what PTI has written so far to the buffers that it holds.
  void read_lent();

  // PTI holds a buffer for each thread that ever made a record, until it is flushed.
  [[nodiscard]] std::size_t lent_count() const;
  // Stops reading the buffers on loan, which another tool now has.
  void abandon_lent();

  // Written to by any number of threads, and never read: for when no buffer is left.
  std::span<std::uint8_t> scratch() { return scratch_; }

private:
  struct Loan {
    sdk::BufferPool* pool;
    std::size_t bytes_read = 0;
  };

  std::size_t read(const std::uint8_t* buffer, const Loan& loan, std::size_t written, bool final);

  const Pti& pti_;
  // Threads that have ended keep their buffers until the session does. So once the large ones are
  // gone, there are many small ones.
  sdk::BufferPool large_;
  sdk::BufferPool small_;
  std::vector<std::uint8_t> scratch_;
  std::vector<std::uint64_t> snapshot_;

  // Held while reading, and taken first. Lending never waits for it.
  std::mutex reading_;
  Decoder* decoder_ = nullptr;

  mutable std::mutex lending_;
  std::map<const std::uint8_t*, Loan> loans_;
};

}  // namespace tracebay::xpu
