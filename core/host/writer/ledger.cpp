#include "core/host/writer/ledger.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <utility>

#include "core/host/writer/descriptions.hpp"

namespace tracebay::capture {
namespace {

// Limits that keep memory flat whatever a plugin does.
constexpr std::size_t max_note_bytes = std::size_t{4} << 20U;
constexpr std::size_t note_overhead = 128;
constexpr std::size_t max_reasons = 48;

}  // namespace

Counts count_records(const ChunkIndex& index, std::size_t source_count) {
  Counts counts(source_count);
  for (const IndexLine& line : index.lines) {
    if (counts_records(line) && line.source < source_count) {
      counts[line.source] += line.count;
    }
  }
  return counts;
}

void Ledger::post(std::string_view json) {
  const std::scoped_lock lock(mutex_);
  if (posted_.size() < max_note_bytes) {
    posted_ += text_entry<NoteEntry>(EntryType::note, 0, 0, json);
  }
}

Ledger::Noted Ledger::note(std::uint16_t source, std::string subject, std::string json) {
  const std::scoped_lock lock(mutex_);
  std::pair key(source, std::move(subject));
  const auto earlier = notes_.find(key);
  const bool is_new = earlier == notes_.end();
  if (!is_new && earlier->second.json == json) {
    return Noted::unchanged;
  }
  const std::size_t bytes = is_new ? note_bytes_ + note_overhead + key.second.size() + json.size()
                                   : note_bytes_ - earlier->second.json.size() + json.size();
  if (json.size() > max_text_size || bytes > max_note_bytes) {
    return Noted::no_room;
  }
  note_bytes_ = bytes;
  notes_[std::move(key)] = {++revision_, std::move(json)};
  return Noted::changed;
}

void Ledger::add_loss(std::uint16_t source, std::string_view reason, std::uint64_t count) {
  if (count == 0) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  const auto find = [&] {
    return std::find_if(losses_.begin(), losses_.end(), [&](const Loss& loss) {
      return loss.source == source && loss.reason == reason;
    });
  };
  reason = reason.substr(0, sizeof(PoolLoss::reason) - 1);
  if (losses_.size() >= max_reasons && find() == losses_.end()) {
    reason = "further reasons";
  }
  auto loss = find();
  if (loss == losses_.end()) {
    loss = losses_.insert(loss, {source, std::string(reason), 0});
  }
  // Saturates far enough below the top that readers can still add totals up.
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max() / 1024;
  loss->count += std::min(count, most - loss->count);
  losses_changed_ = true;
  mirror(static_cast<std::size_t>(loss - losses_.begin()));
}

void Ledger::add_loss(const Counts& counts, std::string_view reason) {
  for (std::size_t source = 0; source < counts.size(); ++source) {
    add_loss(static_cast<std::uint16_t>(source), reason, counts[source]);
  }
}

void Ledger::add_written(const Counts& counts) {
  const std::scoped_lock lock(mutex_);
  std::transform(written_.begin(), written_.end(), counts.begin(), written_.begin(), std::plus());
}

void Ledger::move_to_loss(const Counts& counts, std::string_view reason) {
  add_loss(counts, reason);
  const std::scoped_lock lock(mutex_);
  std::transform(written_.begin(), written_.end(), counts.begin(), written_.begin(), std::minus());
}

void Ledger::mirror_losses(std::span<PoolLoss> table) {
  const std::scoped_lock lock(mutex_);
  mirror_ = table;
  for (std::size_t index = 0; index < losses_.size(); ++index) {
    mirror(index);
  }
}

void Ledger::mirror(std::size_t index) {
  if (index >= mirror_.size()) {
    return;
  }
  PoolLoss& copy = mirror_[index];
  const Loss& loss = losses_[index];
  if (copy.count == 0) {
    copy.source = loss.source;
    loss.reason.copy(copy.reason.data(), copy.reason.size() - 1);
  }
  std::atomic_ref(copy.count).store(loss.count, std::memory_order_release);
}

std::string Ledger::take_entries(Selection selection) {
  const std::scoped_lock lock(mutex_);
  const bool everything = selection == Selection::everything;
  std::string entries = std::exchange(posted_, {});
  if (everything || revision_ != taken_revision_) {
    for (const auto& [key, note] : notes_) {
      if (everything || note.revision > taken_revision_) {
        entries += text_entry<NoteEntry>(EntryType::note, key.first, note.revision, note.json);
      }
    }
    taken_revision_ = revision_;
  }
  if (everything || (losses_changed_ && selection == Selection::new_notes_and_losses)) {
    for (const Loss& loss : losses_) {
      entries += text_entry<NoteEntry>(EntryType::note, loss.source, 0,
                                       loss_note(loss.reason, loss.count));
    }
    losses_changed_ = false;
  }
  return entries;
}

Counts Ledger::written() const {
  const std::scoped_lock lock(mutex_);
  return written_;
}

std::vector<Loss> Ledger::losses() const {
  const std::scoped_lock lock(mutex_);
  return losses_;
}

}  // namespace tracebay::capture
