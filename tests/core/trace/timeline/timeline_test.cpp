#include "core/trace/timeline/timeline.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "core/trace/timeline/digits.hpp"
#include "core/trace/timeline/merge.hpp"
#include "core/trace/timeline/sorter.hpp"
#include "core/trace/timeline/time_order.hpp"
#include "tests/support/catch.hpp"

using namespace tracebay::timeline;

namespace {

std::vector<int> drained(Sorter<int>& sorter) {
  std::vector<int> items;
  for (sorter.rewind(); sorter.peek() != nullptr; sorter.pop()) {
    items.push_back(*sorter.peek());
  }
  return items;
}

// Event n starts at a scattered time, and its texts all follow from that time.
class Scattered final : public Timeline {
public:
  Scattered(std::int64_t count, std::size_t text_size, const std::string& category)
      : count_(count), text_size_(text_size), category_(symbols_.intern(category)) {}

  [[nodiscard]] const Info& info() const override { return info_; }
  Symbols& symbols() override { return symbols_; }
  void rewind() override { done_ = 0; }

  bool next(Batch& batch) override {
    for (batch.clear(); done_ < count_ && !batch.full(); ++done_) {
      const std::int64_t start = done_ * 7919 % count_;
      Event event{.category = category_, .name = Symbol(batch.keep(std::to_string(start)))};
      event.start = event.end = start;
      batch.add_arg(event, Arg::string(Symbol("text"), batch.keep(text(start))));
      batch.events.push_back(event);
    }
    return !batch.events.empty();
  }

  [[nodiscard]] std::string text(std::int64_t start) const {
    return std::to_string(start).append(text_size_ + start % 9, 'x');
  }

private:
  Info info_;
  Symbols symbols_;
  std::int64_t count_;
  std::size_t text_size_;
  Symbol category_;
  std::int64_t done_ = 0;
};

}  // namespace

TEST_CASE("a sorter sorts any order, in memory and on disk, again and again") {
  const std::size_t memory = GENERATE(64, 4096, 1 << 20);
  const int count = GENERATE(0, 1, 17, 5000);
  const int disorder = GENERATE(-1, 0, 5, 100000);
  std::mt19937 random(count);
  std::vector<int> items;
  Sorter<int> sorter(std::make_shared<SpillFile>(), memory);
  for (int index = 0; index < count; ++index) {
    items.push_back(disorder < 0 ? -index / 3
                                 : index + static_cast<int>(random() % (disorder + 1)));
    sorter.push(items.back());
  }
  std::ranges::sort(items);
  CHECK(drained(sorter) == items);
  sorter.shrink();
  CHECK(drained(sorter) == items);
}

TEST_CASE("numbers of every length are written exactly") {
  std::array<char, 40> text{};
  const auto written = [&](const char* end) {
    return std::string(std::as_const(text).data(), end);
  };
  for (std::uint64_t power = 1, digits = 1; digits <= 20; power *= 10, ++digits) {
    for (const std::uint64_t value : {power - 1, power, power + 7, power / 7 * 9}) {
      CHECK(written(put_unsigned(text.data(), value)) == std::to_string(value));
    }
  }
  CHECK(written(put_unsigned(text.data(), UINT64_MAX)) == "18446744073709551615");
  CHECK(written(put_integer(text.data(), INT64_MIN)) == "-9223372036854775808");
  CHECK(written(put_microseconds(text.data(), -7)) == "-0.007");
  CHECK(written(put_microseconds(text.data(), 1'000'000'000'050)) == "1000000000.050");
}

TEST_CASE("a full symbol table still gives the right texts, and keeps room for others") {
  Symbols symbols;
  for (std::uint32_t round = 0; round < 2; ++round) {
    for (std::uint32_t index = 0; index < 300; ++index) {
      const std::string text = std::to_string(index);
      const Symbol symbol = symbols.intern(text, 200);
      REQUIRE(symbol.text() == text);
      REQUIRE(symbol.id() == (index < 200 ? index + 1 : 0));
    }
  }
  CHECK(symbols.intern("kernel").id() == 201);
}

TEST_CASE("events come in time order with their own texts, also from disk") {
  const std::size_t text_size = GENERATE(0, 20'000);
  Scattered input(2000, text_size, "c");
  const auto ordered = in_time_order(input);
  for (int reading = 0; reading < 2; ++reading) {
    std::int64_t sound = 0;
    for_each_event(*ordered, [&](const Event& event) {
      sound += event.start == sound && event.name == std::to_string(sound) &&
               event.category == "c" && event.find("text")->text() == input.text(sound);
    });
    CHECK(sound == 2000);
  }
}

TEST_CASE("merging keeps the symbols of separate tables apart") {
  std::vector<std::unique_ptr<Timeline>> inputs;
  for (const char* category : {"a", "b", "a"}) {
    inputs.push_back(std::make_unique<Scattered>(1, 0, category));
  }
  std::vector<std::uint32_t> ids;
  for_each_event(*merged(std::move(inputs)),
                 [&](const Event& event) { ids.push_back(event.category.id()); });
  CHECK(ids == std::vector<std::uint32_t>{1, 2, 1});
}
