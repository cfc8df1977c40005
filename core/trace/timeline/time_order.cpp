#include "core/trace/timeline/time_order.hpp"

#include <algorithm>
#include <utility>

#include "core/trace/timeline/byte_sorter.hpp"

namespace tracebay::timeline {
namespace {

// Calls move(text) for each text that belongs to the event's batch, and points to the result.
// Interned texts outlive this stage, so their addresses can be stored.
template <typename Move>
void move_texts(Event& event, Move move) {
  const auto move_symbol = [&](Symbol& symbol) {
    if (symbol.id() == 0) {
      symbol = Symbol(move(symbol.text()));
    }
  };
  move_symbol(event.category);
  move_symbol(event.name);
  for (Arg& arg : event.args) {
    move_symbol(arg.key);
    if (arg.type == Type::text || arg.type == Type::json) {
      arg.value.text = move(arg.text()).data();
    }
  }
}

template <typename Struct>
char* put_bytes(char* out, std::span<Struct> items) {
  return std::copy_n(reinterpret_cast<const char*>(items.data()), items.size_bytes(), out);
}

// It stores an event, then its arguments, then its texts.
class TimeOrdered final : public Stage {
public:
  explicit TimeOrdered(Timeline& input) : Stage(input) {
    input.rewind();
    for (Batch batch; input.next(batch); count_ += batch.events.size()) {
      for (Event& event : batch.events) {
        store(event);
      }
    }
    events_.finish();
  }

  void rewind() override {
    events_.rewind();
    delivered_ = 0;
  }

  bool next(Batch& batch) override {
    for (batch.clear(); events_.peek() != nullptr && !batch.full(); events_.pop()) {
      load(events_.peek()->bytes(), batch);
    }
    delivered_ += batch.events.size();
    batch.progress = static_cast<double>(delivered_) / static_cast<double>(count_ + 1);
    return !batch.events.empty();
  }

private:
  void store(Event& event) {
    std::size_t size = sizeof event + event.args.size_bytes();
    move_texts(event, [&](std::string_view text) {
      size += text.size();
      return text;
    });
    events_.push(TimeOrder(event), size, [&](char* out) {
      out = put_bytes(put_bytes(out, std::span(&event, 1)), event.args);
      move_texts(event, [&](std::string_view text) {
        out = std::ranges::copy(text, out).out;
        return text;
      });
      return out;
    });
  }

  static void load(std::string_view bytes, Batch& batch) {
    Event& event = batch.events.emplace_back(*reinterpret_cast<const Event*>(bytes.begin()));
    batch.weigh(event);
    char* rest = batch.allocate(bytes.size() - sizeof event);
    std::ranges::copy(bytes.substr(sizeof event), rest);
    event.args = {reinterpret_cast<Arg*>(rest), event.args.size()};
    rest += event.args.size_bytes();
    move_texts(event, [&](std::string_view text) {
      return std::string_view(std::exchange(rest, rest + text.size()), text.size());
    });
  }

  ByteSorter<TimeOrder> events_;
  std::uint64_t count_ = 0;
  std::uint64_t delivered_ = 0;
};

}  // namespace

std::unique_ptr<Timeline> in_time_order(Timeline& input) {
  return std::make_unique<TimeOrdered>(input);
}

}  // namespace tracebay::timeline
