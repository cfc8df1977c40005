#include "buffers.hpp"

#include <algorithm>
#include <span>

namespace tracebay::xpu {
namespace {

constexpr std::size_t large_size = 16384;
constexpr std::size_t large_count = 1024;
constexpr std::size_t small_size = 1024;
constexpr std::size_t small_count = 65536;
constexpr std::size_t word_size = sizeof(std::uint64_t);
// No kind, pointer or time looks like this. A field that does is only read later.
constexpr std::uint64_t marker = 0xB5AD'4ECE'DA1C'E2A9;

// Copies the words up to the first marker. PTI writes each word once and whole, so the copy is
// sound without a lock, which the thread sanitizer cannot know.
__attribute__((no_sanitize("thread"))) std::size_t copy_written(const std::uint8_t* buffer,
                                                                std::size_t size, std::size_t from,
                                                                std::uint64_t* copy) {
  const auto* words = reinterpret_cast<const volatile std::uint64_t*>(buffer);
  std::size_t index = from / word_size;
  for (; index < size / word_size; ++index) {
    copy[index] = words[index];
    if (copy[index] == marker) {
      break;
    }
  }
  return index * word_size;
}

}  // namespace

Buffers::Buffers(const Pti& pti)
    : pti_(pti),
      large_(large_size, large_count),
      small_(small_size, small_count),
      scratch_(large_size),
      snapshot_(large_size / word_size) {}

void Buffers::set_decoder(Decoder* decoder) {
  const std::scoped_lock lock(reading_);
  decoder_ = decoder;
}

std::span<std::uint8_t> Buffers::lend() {
  for (sdk::BufferPool* pool : {&large_, &small_}) {
    if (std::uint8_t* buffer = pool->lend()) {
      const std::size_t size = pool->buffer_size();
      std::fill_n(reinterpret_cast<std::uint64_t*>(buffer), size / word_size, marker);
      const std::scoped_lock lock(lending_);
      loans_[buffer] = {pool};
      return {buffer, size};
    }
  }
  return scratch();
}

void Buffers::complete(const std::uint8_t* buffer, std::size_t used) {
  const std::scoped_lock lock(reading_);
  const auto loan = [&] {
    const std::scoped_lock inner(lending_);
    return loans_.extract(buffer);
  }();
  if (loan) {
    sdk::BufferPool& pool = *loan.mapped().pool;
    read(buffer, loan.mapped(), std::min(used, pool.buffer_size()), true);
    pool.take_back(buffer);
  } else if (decoder_ != nullptr && buffer == scratch_.data()) {
    // Threads overwrite each other there, so the count is the least that it can be.
    constexpr std::size_t largest = sizeof(WithEngine<PeerCopyRecord>);
    decoder_->sink().report_loss("no free buffer", (used + largest - 1) / largest);
  } else if (decoder_ != nullptr) {
    decoder_->sink().warn(rival_displaced);
  }
}

void Buffers::read_lent() {
  const std::scoped_lock lock(reading_);
  const auto loans = [&] {
    const std::scoped_lock inner(lending_);
    return loans_;
  }();
  for (const auto& [buffer, loan] : loans) {
    const std::size_t written =
        copy_written(buffer, loan.pool->buffer_size(), loan.bytes_read, snapshot_.data());
    const std::size_t done =
        read(reinterpret_cast<const std::uint8_t*>(snapshot_.data()), loan, written, false);
    const std::scoped_lock inner(lending_);
    loans_[buffer].bytes_read = done;
  }
}

std::size_t Buffers::lent_count() const {
  const std::scoped_lock lock(lending_);
  return loans_.size();
}

void Buffers::abandon_lent() {
  const std::scoped_lock lock(reading_, lending_);
  loans_.clear();
}

// Returns how far it got. Only PTI knows how long a record is: a newer one may have grown.
std::size_t Buffers::read(const std::uint8_t* buffer, const Loan& loan, std::size_t written,
                          bool final) {
  std::size_t from = loan.bytes_read;
  const std::size_t limit = final ? written : loan.pool->buffer_size();
  if (decoder_ == nullptr) {
    return from;
  }
  sdk::RecordBatch batch(decoder_->sink());
  while (from < written) {
    const std::uint8_t* next = buffer + from;
    const Pti::Result result = written - from < sizeof(View)
                                   ? Pti::not_implemented
                                   : pti_.next_record(buffer, limit, &next);
    const std::size_t end = result == Pti::success         ? static_cast<std::size_t>(next - buffer)
                            : result == Pti::end_of_buffer ? limit
                                                           : from;
    if (end <= from || end > written) {
      if (final) {
        decoder_->sink().report_loss("unreadable rest of a buffer");
      }
      break;
    }
    decoder_->decode(std::span(buffer + from, end - from), batch);
    from = end;
  }
  return from;
}

}  // namespace tracebay::xpu
