#include "core/trace/tables/arrow/columns.hpp"

#include <array>
#include <memory>
#include <utility>

#include "core/support/error.hpp"

namespace tracebay::tables {
namespace {

// What an ArrowSchema or an ArrowArray points to. A consumer may take a child away and release
// the parent, so each node owns its own memory.
template <typename Node>
struct NodeMemory {
  ColumnData data{};
  std::vector<std::uint8_t> validity;
  std::vector<const void*> buffers;
  std::vector<Node> children;
  std::vector<Node*> child_pointers;

  ~NodeMemory() {
    for (Node& child : children) {
      if (child.release != nullptr) {
        child.release(&child);
      }
    }
  }
};

template <typename Node>
Node owning(Node node, std::unique_ptr<NodeMemory<Node>> memory) {
  for (Node& child : memory->children) {
    memory->child_pointers.push_back(&child);
  }
  node.n_children = std::ssize(memory->children);
  node.children = memory->child_pointers.data();
  node.private_data = memory.release();
  node.release = [](Node* self) {
    delete static_cast<NodeMemory<Node>*>(self->private_data);
    self->release = nullptr;
  };
  return node;
}

ArrowSchema field_of(const char* name, ColumnData::Type type) {
  constexpr std::array formats{"l", "g", "u", "+l"};
  auto memory = std::make_unique<NodeMemory<ArrowSchema>>();
  if (type == ColumnData::Type::texts) {
    memory->children.push_back(field_of("element", ColumnData::Type::text));
  }
  return owning(ArrowSchema{.format = formats.at(static_cast<std::size_t>(type)),
                            .name = name,
                            .flags = arrow_nullable},
                std::move(memory));
}

ArrowArray with_buffers(std::size_t length, std::unique_ptr<NodeMemory<ArrowArray>> memory) {
  const ArrowArray array{.length = static_cast<std::int64_t>(length),
                         .null_count = std::ssize(memory->data.nulls),
                         .n_buffers = std::ssize(memory->buffers),
                         .buffers = memory->buffers.data()};
  return owning(array, std::move(memory));
}

ArrowArray array_of(ColumnData&& column, std::size_t length) {
  auto memory = std::make_unique<NodeMemory<ArrowArray>>();
  ColumnData& data = memory->data = std::move(column);
  if (!data.nulls.empty()) {
    memory->validity.assign((length + 7) / 8, UINT8_MAX);
    for (const std::size_t row : data.nulls) {
      memory->validity[row / 8] &= ~(1U << row % 8);
    }
  }
  memory->buffers = {data.nulls.empty() ? nullptr : memory->validity.data()};
  switch (data.type) {
    case ColumnData::Type::integer:
      memory->buffers.push_back(data.integers.data());
      break;
    case ColumnData::Type::real:
      memory->buffers.push_back(data.reals.data());
      break;
    case ColumnData::Type::text:
      memory->buffers.push_back(data.text_ends.data());
      // Not every consumer takes a null buffer for an empty one.
      memory->buffers.push_back(data.characters.empty() ? "" : data.characters.data());
      break;
    case ColumnData::Type::texts:
      memory->buffers.push_back(data.list_ends.data());
      memory->children.push_back(array_of({.type = ColumnData::Type::text,
                                           .text_ends = std::move(data.text_ends),
                                           .characters = std::move(data.characters)},
                                          static_cast<std::size_t>(data.list_ends.back())));
      break;
  }
  return with_buffers(length, std::move(memory));
}

// The next rows will be much like these, and growing step by step would copy them.
ColumnData empty_like(const ColumnData& column) {
  ColumnData next{column.name, column.type};
  next.nulls.reserve(column.nulls.size());
  next.integers.reserve(column.integers.size());
  next.reals.reserve(column.reals.size());
  next.list_ends.reserve(column.list_ends.size());
  next.text_ends.reserve(column.text_ends.size());
  next.characters.reserve(column.characters.size() + column.characters.size() / 8);
  return next;
}

}  // namespace

void Columns::put(const char* name, std::span<const std::string_view> values) {
  ColumnData& column = next(name, ColumnData::Type::texts);
  for (const std::string_view value : values) {
    add_text(column, value);
  }
  column.list_ends.push_back(static_cast<std::int32_t>(column.text_ends.size() - 1));
}

void Columns::add_column(const char* name, ColumnData::Type type) {
  columns_.push_back({name, type});
}

void Columns::add_text(ColumnData& column, std::string_view text) {
  text_bytes_ += text.size() + sizeof(std::int32_t);
  if (text_bytes_ > INT32_MAX) [[unlikely]] {
    throw Error("a row has more than 2 GiB of text, which Arrow cannot hold");
  }
  column.characters.insert(column.characters.end(), text.begin(), text.end());
  column.text_ends.push_back(static_cast<std::int32_t>(column.characters.size()));
}

void Columns::export_schema(ArrowSchema& out) const {
  auto memory = std::make_unique<NodeMemory<ArrowSchema>>();
  for (const ColumnData& column : columns_) {
    memory->children.push_back(field_of(column.name, column.type));
  }
  out = owning(ArrowSchema{.format = "+s", .name = ""}, std::move(memory));
}

void Columns::export_rows(ArrowArray& out) {
  auto memory = std::make_unique<NodeMemory<ArrowArray>>();
  memory->buffers = {nullptr};
  for (ColumnData& column : columns_) {
    memory->children.push_back(array_of(std::exchange(column, empty_like(column)), rows_));
  }
  text_bytes_ = 0;
  out = with_buffers(std::exchange(rows_, 0), std::move(memory));
}

}  // namespace tracebay::tables
