#include "core/trace/timeline/time_order.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <tuple>
#include <vector>

#include "core/trace/timeline/sorter.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::size_t run_size = std::size_t{16} << 20;
constexpr std::size_t write_size = std::size_t{256} << 10;
constexpr std::size_t min_read_size = std::size_t{8} << 10;

bool precedes(const Event& a, const Event& b) {
  if (a.start != b.start) {
    return a.start < b.start;
  }
  return std::tuple(a.on_device(), b.end, a.kind != Kind::range) <
         std::tuple(b.on_device(), a.end, b.kind != Kind::range);
}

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

// A stored event: this, then its arguments, then its texts, padded to 8 bytes.
struct Stored {
  std::size_t size;
  Event event;
};

const Stored& stored_at(const char* bytes) { return *reinterpret_cast<const Stored*>(bytes); }

void store(Event& event, std::vector<char>& bytes) {
  const auto append = [&](const void* data, std::size_t size) {
    bytes.insert(bytes.end(), static_cast<const char*>(data),
                 static_cast<const char*>(data) + size);
  };
  const std::size_t at = bytes.size();
  Stored stored{0, event};
  append(&stored, sizeof stored);
  append(event.args.data(), event.args.size_bytes());
  move_texts(event, [&](std::string_view text) {
    append(text.data(), text.size());
    return text;
  });
  bytes.resize((bytes.size() + 7) & ~std::size_t{7});
  stored.size = bytes.size() - at;
  std::memcpy(&bytes[at], &stored.size, sizeof stored.size);
}

void load(const char* bytes, Batch& batch) {
  const Stored& stored = stored_at(bytes);
  char* rest = batch.allocate(stored.size - sizeof stored);
  std::copy_n(bytes + sizeof stored, stored.size - sizeof stored, rest);
  Event& event = batch.events.emplace_back(stored.event);
  batch.weigh(event);
  event.args = {reinterpret_cast<Arg*>(rest), event.args.size()};
  rest += event.args.size_bytes();
  move_texts(event, [&](std::string_view text) {
    return std::string_view(std::exchange(rest, rest + text.size()), text.size());
  });
}

// Sorted events, in the file or wholly in the buffer, and how far they have been read.
struct Run {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::vector<char> buffer;
  std::uint64_t buffer_offset = 0;  // In the file.
  std::uint64_t at = 0;

  [[nodiscard]] const char* head() const { return buffer.data() + (at - buffer_offset); }
};

class TimeOrdered final : public Stage {
public:
  explicit TimeOrdered(Timeline& input) : Stage(input) {
    std::vector<char> pending;
    input.rewind();
    for (Batch batch; input.next(batch);) {
      count_ += batch.events.size();
      if (pending.size() > write_size) {
        pending.reserve(run_size + write_size);
      }
      for (Event& event : batch.events) {
        store(event, pending);
        if (pending.size() >= run_size) {
          add_run(pending, true);
        }
      }
    }
    add_run(pending, !runs_.empty());
  }

  void rewind() override {
    heap_.clear();
    for (Run& run : runs_) {
      run.at = run.begin;
      if (fetch(run)) {
        heap_.push_back(&run);
      }
    }
    std::ranges::make_heap(heap_, later);
    delivered_ = 0;
  }

  bool next(Batch& batch) override {
    batch.clear();
    while (!heap_.empty() && !batch.full()) {
      std::ranges::pop_heap(heap_, later);
      Run& run = *heap_.back();
      bool more = true;
      do {
        load(run.head(), batch);
        run.at += stored_at(run.head()).size;
        more = fetch(run);
      } while (more && !batch.full() && !later(&run, heap_.front()));
      if (more) {
        std::ranges::push_heap(heap_, later);
      } else {
        heap_.pop_back();
      }
    }
    delivered_ += batch.events.size();
    batch.progress = static_cast<double>(delivered_) / static_cast<double>(count_ + 1);
    return !batch.events.empty();
  }

private:
  struct Position {
    std::int64_t start;
    const char* bytes;

    bool operator<(const Position& other) const {
      return start != other.start ? start < other.start
                                  : precedes(stored_at(bytes).event, stored_at(other.bytes).event);
    }
  };

  static bool later(const Run* a, const Run* b) {
    const Event& first = stored_at(a->head()).event;
    const Event& second = stored_at(b->head()).event;
    return precedes(second, first) || (!precedes(first, second) && a > b);
  }

  void add_run(std::vector<char>& pending, bool spill) {
    std::vector<Position> order;
    for (std::size_t at = 0; at < pending.size(); at += stored_at(&pending[at]).size) {
      order.push_back({stored_at(&pending[at]).event.start, &pending[at]});
    }
    sort_nearly_sorted(order);
    const std::uint64_t begin = runs_.empty() ? 0 : runs_.back().end;
    Run run{begin, begin + pending.size()};
    for (const Position& position : order) {
      run.buffer.insert(run.buffer.end(), position.bytes,
                        position.bytes + stored_at(position.bytes).size);
      if (spill && (run.buffer.size() >= write_size || &position == &order.back())) {
        file_.append(run.buffer.data(), run.buffer.size());
        run.buffer.clear();
      }
    }
    run.buffer.shrink_to_fit();
    runs_.push_back(std::move(run));
    pending.clear();
  }

  // Makes sure that the run's next event is in its buffer. False at its end.
  bool fetch(Run& run) {
    if (run.at == run.end) {
      return false;
    }
    hold(run, sizeof(Stored));
    hold(run, stored_at(run.head()).size);
    return true;
  }

  void hold(Run& run, std::size_t size) {
    if (run.at < run.buffer_offset || run.at + size > run.buffer_offset + run.buffer.size()) {
      const std::size_t share = std::clamp(run_size / runs_.size(), min_read_size, write_size);
      run.buffer.resize(std::min(std::max(share, size), run.end - run.at));
      run.buffer_offset = run.at;
      file_.read(run.at, run.buffer.data(), run.buffer.size());
    }
  }

  SpillFile file_;
  std::vector<Run> runs_;
  std::vector<Run*> heap_;
  std::uint64_t count_ = 0;
  std::uint64_t delivered_ = 0;
};

}  // namespace

std::unique_ptr<Timeline> in_time_order(Timeline& input) {
  return std::make_unique<TimeOrdered>(input);
}

}  // namespace tracebay::timeline
