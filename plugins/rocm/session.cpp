#include "session.hpp"

namespace tracebay::rocm {

Session::Session(const sdk::Context& own_context, const sdk::Flight& own_flight, bool all_calls,
                 bool is_open)
    : context(own_context), flight(own_flight), wants_all_calls_(all_calls) {
  if (is_open) {
    open_window();
  }
}

void Session::attach(const Catalog& catalog) {
  if (is_attached_) [[likely]] {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (is_attached_ || has_ended_) {
    return;
  }
  context.set_state(TRACEBAY_OK);
  calls_.emplace(context, catalog.hip_calls);
  decoder_ = std::make_unique<Decoder>(context, catalog);
  is_attached_ = true;
  if (wants_all_calls_ && !catalog.has_all_calls) {
    context.warn("all_api_calls counts only if it is set before the program loads ROCm");
  }
}

void Session::open_window() {
  launches_.open();
  takes_launches_ = true;
}

void Session::refuse_launches() {
  takes_launches_ = false;
  launches_.close();
}

void Session::close_window() {
  takes_launches_ = false;
  const std::scoped_lock lock(mutex_);
  if (const std::uint64_t missing = launches_.write_off(); missing != 0) {
    context.report_loss("unfinished at stop", missing);
  }
}

void Session::end() {
  close_window();
  const std::scoped_lock lock(mutex_);
  decoder_.reset();
  has_ended_ = true;
}

bool Session::records(const HipCall& call) const {
  return is_attached_ && takes_launches_ && context.wants(TRACEBAY_KIND_RUNTIME) &&
         (wants_all_calls_ || call.is_usual());
}

void Session::deliver(std::span<const api::Header* const> headers) {
  const std::scoped_lock lock(mutex_);
  if (const Window window = launches_.window(); decoder_ && window != 0) {
    launches_.finish(decoder_->decode(headers, window));
  }
}

void Session::add(const api::Allocation& change, const inventory::Block& block, bool is_release) {
  const std::scoped_lock lock(mutex_);
  if (decoder_ && takes_launches_ && context.wants(TRACEBAY_KIND_MEMORY)) {
    decoder_->add(change, block, is_release);
  }
}

void Session::name_stream(std::uint64_t stream, const char* name) {
  const std::scoped_lock lock(mutex_);
  if (decoder_) {
    decoder_->name_stream(stream, name);
  }
}

void Session::sample_clock() {
  const std::scoped_lock lock(mutex_);
  if (decoder_) {
    decoder_->sample_clock();
  }
}

void Session::show_unfinished() {
  const std::scoped_lock lock(mutex_);
  if (decoder_) {
    decoder_->show(flight, launches_.unfinished());
  }
}

}  // namespace tracebay::rocm
