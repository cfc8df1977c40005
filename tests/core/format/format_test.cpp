#include <random>
#include <string>
#include <vector>

#include "core/format/entries.hpp"
#include "core/format/file_names.hpp"
#include "core/format/packing.hpp"
#include "tests/support/catch.hpp"

namespace tracebay::capture {
namespace {

using Words = std::vector<std::uint64_t>;

std::string_view as_bytes(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * 8};
}

// Of every type and of odd sizes, with values that mostly repeat, and are otherwise extreme.
Words random_entries(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const Words common{0, 1, 8, UINT64_MAX, std::uint64_t{1} << 63U, random()};
  Words words;
  for (int entry = 0; entry < 2000; ++entry) {
    const std::uint64_t count = 1 + random() % (random() % 50 == 0 ? 300 : 9);
    words.push_back(count * 8 | random() % 14 << 32U | random() % 2 << 48U);
    for (std::uint64_t word = 1; word < count; ++word) {
      words.push_back(random() % 20 == 0 ? random() : common[random() % (1 + seed % 6)]);
    }
  }
  return words;
}

TEST_CASE("entries come back byte for byte") {
  Packer packer;
  Unpacker unpacker;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Words entries = random_entries(seed);
    std::string payload;
    Words restored(entries.size());
    REQUIRE(packer.pack(as_bytes(entries), payload));
    REQUIRE(unpacker.unpack(payload, restored));
    REQUIRE(restored == entries);

    CHECK_FALSE(unpacker.unpack(payload.substr(0, payload.size() - 1), restored));
    CHECK_FALSE(unpacker.unpack(payload, std::span(restored).first(restored.size() - 1)));
    restored.push_back(0);
    CHECK_FALSE(unpacker.unpack(payload, restored));
  }
}

TEST_CASE("what is malformed, or would not shrink, is not packed") {
  Packer packer;
  std::string payload = "before";
  Words entries = random_entries(1);
  for (const std::uint64_t size : {0, 12, 1 << 30}) {
    entries.front() = size;
    CHECK_FALSE(packer.pack(as_bytes(entries), payload));
  }
  CHECK_FALSE(packer.pack(as_bytes({16, 0x0123456789abcdef}), payload));
  CHECK(payload == "before");
}

TEST_CASE("segments are grouped by their stem, and ordered by their number") {
  using Groups = std::vector<std::vector<std::string>>;
  const std::string late = FileName{"a", 1'000'000}.path();
  CHECK(group_segments({late, "a.tbcap", "a.seg999999.tbcap", "b.seg000001.tbcap", "a.segx.tbcap",
                        "a.seg.tbcap"}) == Groups{{"a.seg999999.tbcap", late},
                                                  {"a.tbcap"},
                                                  {"b.seg000001.tbcap"},
                                                  {"a.segx.tbcap"},
                                                  {"a.seg.tbcap"}});
  CHECK(FileName::of("x/a.seg000012.tbcap").pool_path() == "x/a.tbpool");
}

}  // namespace
}  // namespace tracebay::capture
