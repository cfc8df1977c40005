#include "buffers.hpp"

#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/guard.hpp>
#include <utility>

namespace tracebay::cuda {
namespace {

// CUPTI keeps a buffer until all its work has finished, so small ones come back sooner.
constexpr std::size_t buffer_size = std::size_t{256} << 10;

// Only those in use cost memory. Before CUDA 12.9, CUPTI can crash if it is refused a buffer.
std::size_t buffer_count(const Cupti& cupti) {
  return cupti.version >= release::cuda_12_9 ? 1024 : 16384;
}

constinit std::atomic<Buffers*> instance{nullptr};

}  // namespace

Buffers::Buffers(const Cupti& cupti) : cupti_(cupti), pool_(buffer_size, buffer_count(cupti)) {
  instance = this;
}

void Buffers::open(std::unique_ptr<Decoder> decoder, const sdk::Sink& sink) {
  {
    const std::scoped_lock lock(mutex_);
    sink_ = sink;
    decoder_ = std::move(decoder);
  }
  cupti_.check(cupti_.set_buffer_callbacks(lend, take_back), "take our buffers");
}

void Buffers::name_stream(std::uint32_t stream, const char* name) {
  const std::scoped_lock lock(mutex_);
  if (decoder_) {
    decoder_->name_stream(stream, name);
  }
}

void Buffers::end_session_now() {
  const std::scoped_lock lock(mutex_);
  decoder_->end_session_at(sdk::now_ns(CLOCK_MONOTONIC_RAW));
}

void Buffers::await_those_on_loan() {
  const std::scoped_lock lock(loans_mutex_);
  awaited_ = loans_;
}

bool Buffers::awaits_any() {
  const std::scoped_lock lock(loans_mutex_);
  return !awaited_.empty();
}

bool Buffers::has_any_on_loan() {
  const std::scoped_lock lock(loans_mutex_);
  return !loans_.empty();
}

void Buffers::close() {
  count_dropped(nullptr, 0);
  const std::scoped_lock lock(mutex_, loans_mutex_);
  loans_.clear();  // What is still out has gone to another client.
  decoder_.reset();
  sink_.reset();
}

void Buffers::lend(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  Buffers& self = *instance;
  ++self.exchanges_;
  *buffer = self.pool_.lend();
  *size = *buffer != nullptr ? buffer_size : 0;
  *max_records = 0;
  sdk::guard(nullptr, [&] {
    const std::scoped_lock lock(self.loans_mutex_);
    if (*buffer != nullptr) {
      self.loans_.insert(*buffer);
    }
  });
}

void Buffers::take_back(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                        std::size_t /*size*/, std::size_t used) {
  Buffers& self = *instance;
  ++self.exchanges_;
  // It may be one that an earlier client lent.
  if (self.pool_.is_lent(buffer)) {
    self.decode(buffer, used);
    const std::scoped_lock lock(self.loans_mutex_);
    self.loans_.erase(buffer);
    self.awaited_.erase(buffer);
    self.pool_.take_back(buffer);
  }
  self.count_dropped(context, stream);
}

void Buffers::decode(std::uint8_t* buffer, std::size_t used) {
  const std::scoped_lock lock(mutex_);
  if (!decoder_ || used == 0) {
    return;
  }
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = cupti_.next_record(buffer, used, &record)) == CUPTI_SUCCESS) {
    const auto decode_one = [&] { decoder_->decode(*record); };
    if (sdk::guard(nullptr, decode_one) != TRACEBAY_OK) {
      sink_->report_loss("out of memory");
    }
  }
  decoder_->flush();
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
    sink_->report_loss("unreadable end of a CUPTI buffer");
  }
}

void Buffers::count_dropped(CUcontext context, std::uint32_t stream) {
  std::size_t dropped = 0;
  if (cupti_.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS && dropped != 0) {
    const std::scoped_lock lock(mutex_);
    if (sink_) {
      sink_->report_loss("dropped by CUPTI", dropped);
    }
  }
}

}  // namespace tracebay::cuda
