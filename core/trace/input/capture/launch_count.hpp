// Counts the launches that no device work answered, without joining the two.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "core/trace/timeline/sorter.hpp"

namespace tracebay::timeline {

// Ids mostly come in runs, so each is a bit, and only words of them are sorted.
class LaunchCount {
public:
  void add_launch(std::uint16_t source, std::uint64_t id) { word(source, id).launched |= bit(id); }
  void add_work(std::uint16_t source, std::uint64_t id) { word(source, id).answered |= bit(id); }

  // Counts, for each source, the launches whose work never came. Call it once, last.
  std::vector<std::uint64_t> unanswered(std::size_t source_count);

private:
  struct Word {
    std::uint64_t source = 0;
    std::uint64_t number = 0;
    std::uint64_t launched = 0;
    std::uint64_t answered = 0;

    bool operator<(const Word& other) const {
      return std::tie(source, number) < std::tie(other.source, other.number);
    }
  };

  static std::uint64_t bit(std::uint64_t id) { return std::uint64_t{1} << (id % 64); }

  Word& word(std::uint16_t source, std::uint64_t id) {
    Word& cached = recent_[(id / 64 + source * std::uint64_t{97}) % cache_size];
    if (cached.number != id / 64 || cached.source != source) [[unlikely]] {
      put_away(cached);
      cached = {source, id / 64};
    }
    return cached;
  }

  void put_away(const Word& word);

  static constexpr std::size_t cache_size = 256;
  std::vector<Word> recent_{cache_size};
  Sorter<Word> words_;
};

}  // namespace tracebay::timeline
