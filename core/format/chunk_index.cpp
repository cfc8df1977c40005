#include "core/format/chunk_index.hpp"

#include <algorithm>
#include <charconv>

namespace tracebay::capture {
namespace {

// Beyond this, a group gets a second line, which is as right and keeps the search short.
constexpr std::size_t max_searched_lines = 64;

IndexLine& count_in(ChunkIndex& index, const EntryHeader& header, std::uint32_t group) {
  std::vector<IndexLine>& lines = index.lines;
  for (IndexLine& line : std::span(lines).last(std::min(lines.size(), max_searched_lines))) {
    if (line.group == group && line.type == header.type && line.source == header.source) {
      ++line.count;
      return line;
    }
  }
  return lines.emplace_back(
      IndexLine{group, header.type, header.source, 1, 0, UINT64_MAX, 0, UINT64_MAX, 0});
}

void add_times(IndexLine& line, std::uint64_t start, std::uint64_t end) {
  line.first = std::min(line.first, start);
  line.last = std::max({line.last, start, end});
  line.reversed += end < start ? 1 : 0;
}

void add_number(IndexLine& line, std::uint64_t number) {
  line.low = std::min(line.low, number);
  line.high = std::max(line.high, number);
}

void add_correlation(IndexLine& line, std::uint64_t correlation) {
  if (correlation != 0) {
    add_number(line, correlation);
  }
}

}  // namespace

std::optional<std::uint64_t> step_in(std::string_view name) {
  if (!name.starts_with(step_prefix)) {
    return std::nullopt;
  }
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(name.begin() + step_prefix.size(), name.end(), number);
  return error == std::errc() && stop == name.end() ? std::optional(number) : std::nullopt;
}

[[gnu::flatten]] ChunkIndex Indexer::index(std::string_view entries) {
  ChunkIndex index;
  EntryCursor cursor(entries);
  bool has_news = false;
  while (const Entry entry = cursor.next()) {
    has_news |= !add(entry, index);
  }
  if (has_news || cursor.offset() != entries.size()) {
    index.flags |= chunk_has_news;
  }
  return index;
}

bool Indexer::add(const Entry& entry, ChunkIndex& index) {
  switch (entry.type()) {
    case EntryType::record:
      if (const auto* record = entry.as<RecordEntry>()) {
        IndexLine& line = count_in(index, record->header, record->schema);
        add_times(line, record->start, record->end);
        add_correlation(line, record->correlation);
        return true;
      }
      return false;
    case EntryType::annotation:
      if (const auto* annotation = entry.as<AnnotationEntry>()) {
        const auto step = step_in(AnnotationParts(entry).text(annotation->name_length));
        IndexLine& line = count_in(index, annotation->header, step ? steps_group : 0);
        add_times(line, annotation->start, annotation->end);
        if (step) {
          add_number(line, *step);
        }
        return annotation->end != 0;
      }
      return false;
    case EntryType::scope:
      if (const auto* scope = entry.as<ScopeEntry>()) {
        add_times(count_in(index, scope->header, 0), scope->start, scope->end);
        return true;
      }
      return false;
    case EntryType::link:
      if (const auto* link = entry.as<LinkEntry>()) {
        add_correlation(count_in(index, link->header, link->scope), link->correlation);
        return true;
      }
      return false;
    case EntryType::stack:
      count_in(index, entry.header(), 0);
      return entry.as<StackEntry>() != nullptr;
    case EntryType::string: {
      const auto text = entry.text<DefinitionEntry>();
      if (text && text->starts_with(step_prefix)) {
        index.flags |= chunk_names_steps;
      }
      return text.has_value();
    }
    case EntryType::schema:
    case EntryType::device:
    case EntryType::track:
    case EntryType::clock: {
      const auto* definition = entry.as<DefinitionEntry>();
      return definition != nullptr && !defined_.insert(definition->id).second;
    }
    default:
      return false;
  }
}

}  // namespace tracebay::capture
