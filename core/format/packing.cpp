#include "core/format/packing.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "core/format/format.hpp"

namespace tracebay::capture {
namespace {

using Word = std::uint64_t;

enum Column : std::size_t { models, gaps, lengths, numbers, changes, literals, column_count };
using ColumnSizes = std::array<std::uint32_t, column_count>;

// In the column of models. Higher codes name the earlier models, in their order.
constexpr std::uint64_t verbatim = 0;
constexpr std::uint64_t new_model = 1;
constexpr std::uint64_t first_model = 2;

constexpr int zstd_level = 1;

// No entry grows by more than this.
constexpr std::size_t max_growth = 2;

std::size_t word_count(Word header) { return static_cast<std::uint32_t>(header) / sizeof(Word); }
EntryType type_of(Word header) { return static_cast<EntryType>(header >> 32U); }

bool fits(Word header, std::size_t words_left) {
  return header % sizeof(Word) == 0 && word_count(header) - 1 < words_left;
}

// The word at which its start, its end and its correlation or id follow each other; or 0.
std::size_t times_at(Word header) {
  const std::size_t size = word_count(header) * sizeof(Word);
  switch (type_of(header)) {
    case EntryType::record:
      return size >= sizeof(RecordEntry) ? offsetof(RecordEntry, start) / sizeof(Word) : 0;
    case EntryType::annotation:
      return size >= sizeof(AnnotationEntry) ? 1 : 0;
    case EntryType::scope:
      return size >= sizeof(ScopeEntry) ? 1 : 0;
    default:
      return 0;
  }
}

struct Model {
  const Word* latest;
  Word header;
  std::size_t times_at;

  // The words that are neither the header nor timed lie before times_at, and from here on.
  [[nodiscard]] std::size_t rest_at() const { return times_at != 0 ? times_at + 3 : 1; }
};

// Entries that follow each other in time: those of a track, or the annotations of a kind.
class Lanes {
public:
  struct Lane {
    Word end = 0;
    Word number = 0;
  };

  Lane& of(const Model& model, const Word* entry) {
    const EntryType type = type_of(model.header);
    const Word place = type == EntryType::record       ? static_cast<std::uint32_t>(entry[2])
                       : type == EntryType::annotation ? entry[4] >> 48U
                                                       : 0;
    return lanes_[(place * 3 + static_cast<Word>(type)) % lanes_.size()];
  }

private:
  std::array<Lane, 61> lanes_{};
};

struct ColumnWriter {
  char* at;

  void number(Word value) {
    for (; value >= 0x80; value >>= 7U) {
      *at++ = static_cast<char>(value | 0x80U);
    }
    *at++ = static_cast<char>(value);
  }
  void difference(Word value) { number(value << 1U ^ (0 - (value >> 63U))); }
  void words(const Word* from, std::size_t count) {
    std::memcpy(at, from, count * sizeof(Word));
    at += count * sizeof(Word);
  }
};

// Beyond its end it gives zeros, and is no longer intact.
struct ColumnReader {
  const char* at = nullptr;
  const char* end = nullptr;
  bool intact = true;

  Word number() {
    Word value = 0;
    for (unsigned shift = 0; at != end && shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at++);
      value |= Word{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    intact = false;
    return 0;
  }
  Word difference() {
    const Word value = number();
    return value >> 1U ^ (0 - (value & 1U));
  }
  void words(Word* to, std::size_t count) {
    const std::size_t size = count * sizeof(Word);
    intact = intact && size <= static_cast<std::size_t>(end - at);
    if (intact) {
      std::memcpy(to, at, size);
      at += size;
    } else {
      std::memset(to, 0, size);
    }
  }
};

// Equal for entries that will mostly be alike. 0 for those that are rarely repeated.
Word likeness(const Word* entry, Word header) {
  const std::size_t count = word_count(header);
  std::size_t from = 1;
  std::size_t to = count;
  if (type_of(header) == EntryType::record && times_at(header) != 0) {
    to = 3;  // Its schema, name and track.
  } else if (type_of(header) == EntryType::annotation && times_at(header) != 0) {
    from = 4;  // Its name.
    to = std::min(count, 5 + padded(static_cast<std::uint32_t>(entry[4])) / sizeof(Word));
  } else if (type_of(header) == EntryType::scope || type_of(header) == EntryType::link) {
    to = 1;
  } else if (type_of(header) != EntryType::stack) {
    return 0;
  }
  constexpr Word mixer = 0x9e3779b97f4a7c15;
  Word hash = header * mixer;
  for (; from < to; ++from) {
    hash = (std::rotl(hash, 29) ^ entry[from]) * mixer;
  }
  return hash | 1U;
}

}  // namespace

struct Packer::State {
  struct Slot {
    std::uint16_t code;
    std::uint16_t check;
  };

  bool split(std::span<const Word> entries);
  void add(const Word* entry, Word header, Word hash);
  bool compress(std::size_t limit, std::string& out);

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), ZSTD_freeCCtx};
  // Not a vector, which would touch pages that are never used.
  std::unique_ptr<char[]> memory;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t column_room = 0;
  std::array<ColumnWriter, column_count> columns{};
  std::vector<Model> known;
  std::array<Slot, 4096> slots{};  // By likeness. A collision only makes another model.
  Lanes lanes;
};

Packer::Packer() = default;
Packer::~Packer() = default;

bool Packer::pack(std::string_view entries, std::string& out) {
  if (entries.empty() || entries.size() > max_packed_size || entries.size() % sizeof(Word) != 0) {
    return false;
  }
  if (!state_) {
    state_ = std::make_unique<State>();
  }
  return state_->zstd &&
         state_->split(
             {reinterpret_cast<const Word*>(entries.data()), entries.size() / sizeof(Word)}) &&
         state_->compress(entries.size(), out);
}

[[gnu::flatten]] bool Packer::State::split(std::span<const Word> entries) {
  if (const std::size_t room = max_growth * entries.size_bytes(); room > column_room) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    memory = std::make_unique_for_overwrite<char[]>(room * column_count);
    column_room = room;
  }
  for (std::size_t column = 0; column < column_count; ++column) {
    columns[column].at = &memory[column * column_room];
  }
  known.clear();
  slots = {};
  lanes = {};
  while (!entries.empty()) {
    const Word header = entries.front();
    if (!fits(header, entries.size())) {
      return false;
    }
    if (const Word hash = likeness(entries.data(), header); hash != 0) {
      add(entries.data(), header, hash);
    } else {
      columns[models].number(verbatim);
      columns[literals].words(entries.data(), word_count(header));
    }
    entries = entries.subspan(word_count(header));
  }
  return true;
}

void Packer::State::add(const Word* entry, Word header, Word hash) {
  Slot& slot = slots[hash >> 52U];
  const auto check = static_cast<std::uint16_t>(hash >> 32U);
  const std::size_t count = word_count(header);
  Model* model = slot.code >= first_model ? &known[slot.code - first_model] : nullptr;
  const bool is_new = model == nullptr || slot.check != check || model->header != header;
  if (is_new) {
    const std::size_t code = known.size() + first_model;
    slot = {static_cast<std::uint16_t>(code <= UINT16_MAX ? code : 0), check};
    model = &known.emplace_back(Model{entry, header, times_at(header)});
    columns[models].number(new_model);
    columns[literals].words(entry, std::max<std::size_t>(model->times_at, 1));
    columns[literals].words(entry + model->rest_at(), count - model->rest_at());
  } else {
    columns[models].number(slot.code);
    const auto compare = [&, earlier = model->latest](std::size_t from, std::size_t to) {
      for (; from < to; ++from) {
        if (entry[from] != earlier[from]) {
          columns[changes].number(from);
          columns[changes].difference(entry[from] - earlier[from]);
        }
      }
    };
    compare(1, model->times_at);
    compare(model->rest_at(), count);
    columns[changes].number(0);
  }
  if (model->times_at != 0) {
    const Word* own = entry + model->times_at;
    const Word* earlier = model->latest + model->times_at;
    Lanes::Lane& lane = lanes.of(*model, entry);
    const Lanes::Lane before = std::exchange(lane, {own[1], own[2]});
    columns[gaps].difference(own[0] - before.end);
    columns[lengths].difference(own[1] - own[0] - (is_new ? 0 : earlier[1] - earlier[0]));
    columns[numbers].difference(own[2] - before.number);
  }
  model->latest = entry;
}

// A block for each column, so that each gets a code of its own.
bool Packer::State::compress(std::size_t limit, std::string& out) {
  ColumnSizes sizes{};
  std::size_t total = sizeof sizes;
  for (std::size_t column = 0; column < column_count; ++column) {
    sizes[column] = static_cast<std::uint32_t>(columns[column].at - &memory[column * column_room]);
    total += sizes[column];
  }
  ZSTD_CCtx_reset(zstd.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setParameter(zstd.get(), ZSTD_c_compressionLevel, zstd_level);
  ZSTD_CCtx_setPledgedSrcSize(zstd.get(), total);
  const std::size_t start = out.size();
  out.resize(start + std::min(limit, ZSTD_compressBound(total)));
  ZSTD_outBuffer output{out.data(), out.size(), start};
  const auto feed = [&](const void* bytes, std::size_t size, ZSTD_EndDirective then) {
    ZSTD_inBuffer input{bytes, size, 0};
    const std::size_t left = ZSTD_compressStream2(zstd.get(), &output, &input, then);
    return input.pos == size && (then == ZSTD_e_continue || left == 0);
  };
  bool done = feed(sizes.data(), sizeof sizes, ZSTD_e_continue);
  for (std::size_t column = 0; column < column_count && done; ++column) {
    done = feed(&memory[column * column_room], sizes[column],
                column + 1 == column_count ? ZSTD_e_end : ZSTD_e_flush);
  }
  out.resize(done ? output.pos : start);
  return done;
}

struct Unpacker::State {
  bool open_columns(std::string_view payload, std::size_t entries_size);
  // Gives how many words it has filled; 0 for a fault.
  std::size_t restore(std::span<Word> room);
  bool apply_changes(const Model& model, Word* entry);

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string memory;
  std::array<ColumnReader, column_count> columns{};
  std::vector<Model> known;
  Lanes lanes;
};

Unpacker::Unpacker() = default;
Unpacker::~Unpacker() = default;

[[gnu::flatten]] bool Unpacker::unpack(std::string_view payload, std::span<Word> entries) {
  if (!state_) {
    state_ = std::make_unique<State>();
  }
  if (!state_->zstd || !state_->open_columns(payload, entries.size_bytes())) {
    return false;
  }
  while (!entries.empty()) {
    const std::size_t count = state_->restore(entries);
    if (count == 0) {
      return false;
    }
    entries = entries.subspan(count);
  }
  return std::ranges::all_of(state_->columns, [](const ColumnReader& column) {
    return column.intact && column.at == column.end;
  });
}

bool Unpacker::State::open_columns(std::string_view payload, std::size_t entries_size) {
  ColumnSizes sizes{};
  const std::uint64_t total = ZSTD_getFrameContentSize(payload.data(), payload.size());
  if (total < sizeof sizes || total > sizeof sizes + max_growth * entries_size) {
    return false;
  }
  memory.resize(std::max<std::size_t>(memory.size(), total));
  if (ZSTD_decompressDCtx(zstd.get(), memory.data(), total, payload.data(), payload.size()) !=
      total) {
    return false;
  }
  std::memcpy(sizes.data(), memory.data(), sizeof sizes);
  std::size_t at = sizeof sizes;
  for (std::size_t column = 0; column < column_count; at += sizes[column++]) {
    if (sizes[column] > total - at) {
      return false;
    }
    columns[column] = {memory.data() + at, memory.data() + at + sizes[column]};
  }
  known.clear();
  lanes = {};
  return at == total;
}

std::size_t Unpacker::State::restore(std::span<Word> room) {
  Word* entry = room.data();
  const Word code = columns[models].number();
  Word length = 0;
  Model* model = nullptr;
  if (code < first_model) {
    columns[literals].words(entry, 1);
    if (!fits(*entry, room.size())) {
      return 0;
    }
    if (code == verbatim) {
      columns[literals].words(entry + 1, word_count(*entry) - 1);
      return word_count(*entry);
    }
    model = &known.emplace_back(Model{entry, *entry, times_at(*entry)});
    columns[literals].words(entry + 1, std::max<std::size_t>(model->times_at, 1) - 1);
    columns[literals].words(entry + model->rest_at(), word_count(*entry) - model->rest_at());
  } else {
    model = code - first_model < known.size() ? &known[code - first_model] : nullptr;
    if (model == nullptr || !fits(model->header, room.size()) || !apply_changes(*model, entry)) {
      return 0;
    }
    const Word* earlier = model->latest + model->times_at;
    length = model->times_at != 0 ? earlier[1] - earlier[0] : 0;
  }
  if (model->times_at != 0) {
    Word* own = entry + model->times_at;
    Lanes::Lane& lane = lanes.of(*model, entry);
    own[0] = lane.end + columns[gaps].difference();
    own[1] = own[0] + length + columns[lengths].difference();
    own[2] = lane.number + columns[numbers].difference();
    lane = {own[1], own[2]};
  }
  model->latest = entry;
  return word_count(model->header);
}

bool Unpacker::State::apply_changes(const Model& model, Word* entry) {
  const std::size_t count = word_count(model.header);
  std::memcpy(entry, model.latest, count * sizeof(Word));
  while (const Word at = columns[changes].number()) {
    if (at >= count) {
      return false;
    }
    entry[at] += columns[changes].difference();
  }
  return true;
}

}  // namespace tracebay::capture
