#include "buffers.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <tracebay/sdk/guard.hpp>
#include <utility>

#include "held_buffer.hpp"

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

Buffers::Buffers(const Cupti& cupti, const Client& client)
    : cupti_(cupti), client_(client), pool_(buffer_size, buffer_count(cupti)) {
  instance = this;
}

void Buffers::open(std::unique_ptr<Decoder> decoder, const sdk::Sink& sink) {
  {
    const std::scoped_lock lock(mutex_);
    sink_ = sink;
    decoder_ = std::move(decoder);
  }
  cupti_.check(client_.set_buffer_callbacks(lend, take_back), "take our buffers");
}

void Buffers::name_stream(std::uint32_t stream, const char* name) {
  const std::scoped_lock lock(mutex_);
  if (decoder_) {
    decoder_->name_stream(stream, name);
  }
}

void Buffers::end_session_at(std::uint64_t time) {
  const std::scoped_lock lock(mutex_);
  decoder_->end_session_at(time);
}

void Buffers::await_those_on_loan() {
  const std::scoped_lock lock(loans_mutex_);
  awaited_.clear();
  for (const auto& [buffer, exchange] : loans_) {
    awaited_.insert(buffer);
  }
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
  count_dropped();
  const std::scoped_lock lock(mutex_);
  decoder_.reset();
  sink_.reset();
}

void Buffers::write_off_loans() {
  const std::scoped_lock lock(mutex_, loans_mutex_);
  loans_.clear();
  decoded_early_.clear();
}

std::vector<UnfinishedWork> Buffers::look_into_loans(Look which) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t overdue_up_to = std::exchange(exchanges_at_last_look_, exchanges_);
  std::map<std::uint64_t, const std::uint8_t*> held;
  {
    const std::scoped_lock loans_lock(loans_mutex_);
    for (const auto& [buffer, exchange] : loans_) {
      if (decoder_ && (which == Look::all || exchange <= overdue_up_to)) {
        held[exchange] = buffer;
      }
    }
  }
  // Behind a kernel that never ends, a thousand buffers can pile up.
  constexpr std::size_t most_overdue = 16;
  while (which == Look::overdue && held.size() > most_overdue) {
    held.erase(std::prev(held.end()));
  }
  std::vector<UnfinishedWork> unfinished;
  for (const auto& loan : held) {
    std::set<std::size_t>& decoded = decoded_early_[loan.second];
    visit_held_records(
        client_, {loan.second, buffer_size},
        [&](const CUpti_Activity& record, std::size_t offset, bool is_finished) {
          if (is_finished && decoded.insert(offset).second) {
            decode(record);
          } else if (auto work = is_finished ? std::nullopt : decoder_->describe(record)) {
            work->identity = loan.first * buffer_size + offset;
            unfinished.push_back(*work);
          }
        });
    decoder_->flush();
  }
  return unfinished;
}

void Buffers::lend(std::uint8_t** buffer, std::size_t* size) {
  Buffers& self = *instance;
  const std::uint64_t exchange = ++self.exchanges_;
  *buffer = self.pool_.lend();
  *size = *buffer != nullptr ? buffer_size : 0;
  sdk::guard(nullptr, [&] {
    const std::scoped_lock lock(self.loans_mutex_);
    if (*buffer != nullptr) {
      self.loans_[*buffer] = exchange;
    }
  });
}

void Buffers::take_back(std::uint8_t* buffer, std::size_t used) {
  Buffers& self = *instance;
  ++self.exchanges_;
  // It may be one that an earlier client lent.
  if (self.pool_.is_lent(buffer)) {
    const std::scoped_lock lock(self.mutex_);
    self.decode_buffer(buffer, used);
    std::memset(buffer, 0, std::min(used, buffer_size));
    const std::scoped_lock loans_lock(self.loans_mutex_);
    self.loans_.erase(buffer);
    self.awaited_.erase(buffer);
    self.pool_.take_back(buffer);
  }
  self.count_dropped();
}

void Buffers::decode_buffer(std::uint8_t* buffer, std::size_t used) {
  const auto early = decoded_early_.extract(buffer);
  if (!decoder_ || used == 0) {
    return;
  }
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = client_.next_record(buffer, used, &record)) == CUPTI_SUCCESS) {
    const auto offset = static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - buffer);
    if (!early || !early.mapped().contains(offset)) {
      decode(*record);
    }
  }
  decoder_->flush();
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) {
    sink_->report_loss("unreadable end of a CUPTI buffer");
  }
}

void Buffers::decode(const CUpti_Activity& record) {
  if (sdk::guard(nullptr, [&] { decoder_->decode(record); }) != TRACEBAY_OK) {
    sink_->report_loss("out of memory");
  }
}

void Buffers::count_dropped() {
  if (const std::size_t dropped = client_.is_subscribed() ? client_.dropped_records() : 0) {
    const std::scoped_lock lock(mutex_);
    if (sink_) {
      sink_->report_loss("dropped by CUPTI", dropped);
    }
  }
}

}  // namespace tracebay::cuda
