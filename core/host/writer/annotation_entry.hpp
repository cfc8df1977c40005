// Encodes the records that the host times itself.
#pragma once

#include <tracebay/types.h>

#include <new>
#include <span>
#include <string_view>

#include "core/host/writer/array_entry.hpp"
#include "core/host/writer/chunk.hpp"

namespace tracebay::capture {

// An argument whose texts have been measured. Its members are left unset until then.
struct MeasuredArg {
  const tracebay_arg* arg;
  std::size_t key_length;
  std::size_t text_length;  // Or the size of its array.

  static MeasuredArg of(const tracebay_arg& arg) {
    return {&arg, std::strlen(arg.key),
            arg.type == TRACEBAY_TYPE_STRING  ? std::strlen(arg.value.text)
            : arg.type == TRACEBAY_TYPE_ARRAY ? array_size(arg.value.array)
                                              : 0};
  }

  [[nodiscard]] std::size_t encoded_size() const {
    return sizeof(AnnotationArg) + padded(key_length) + padded(text_length);
  }
};

struct Annotation {
  std::uint8_t kind;
  std::uint8_t shape;
  std::string_view name;
  std::span<const MeasuredArg> args = {};
  std::uint16_t source = 0;
};

constexpr std::size_t annotation_size(std::string_view name) {
  return sizeof(AnnotationEntry) + padded(name.size());
}

[[gnu::always_inline]] inline std::byte* put_arg(std::byte* at, const MeasuredArg& measured) {
  const tracebay_arg& arg = *measured.arg;
  const bool is_number = arg.type < TRACEBAY_TYPE_STRING;
  auto* head = new (at) AnnotationArg;
  head->value = is_number ? arg.value.u : measured.text_length;
  head->key_length = static_cast<std::uint32_t>(measured.key_length);
  head->type = arg.type;
  at = put_padded(at + sizeof *head, {arg.key, measured.key_length});
  return is_number                          ? at
         : arg.type == TRACEBAY_TYPE_STRING ? put_padded(at, {arg.value.text, measured.text_length})
                                            : put_array(at, *arg.value.array);
}

// `size` is that of the name and of each argument together. Times are set apart.
[[gnu::always_inline]] inline std::byte* put_annotation(std::byte* at, const Annotation& annotation,
                                                        std::size_t size, std::uint64_t id) {
  // In place: a copy from the stack would wait for each of these narrow stores.
  auto* entry = new (at) AnnotationEntry;
  entry->header = {static_cast<std::uint32_t>(size), EntryType::annotation, annotation.source};
  entry->id = id;
  entry->name_length = static_cast<std::uint32_t>(annotation.name.size());
  entry->arg_count = static_cast<std::uint16_t>(annotation.args.size());
  entry->kind = annotation.kind;
  entry->shape = annotation.shape;
  at += sizeof *entry;
  at = put_padded(at, annotation.name);
  for (const MeasuredArg& arg : annotation.args) {
    at = put_arg(at, arg);
  }
  return at;
}

// These serve scope entries too.
static_assert(offsetof(AnnotationEntry, start) == offsetof(ScopeEntry, start));
static_assert(offsetof(AnnotationEntry, end) == offsetof(ScopeEntry, end));

inline void set_start(std::byte* entry, std::uint64_t start) {
  put(entry + offsetof(AnnotationEntry, start), start);
}

inline void set_end(std::byte* entry, std::uint64_t end) {
  put(entry + offsetof(AnnotationEntry, end), end);
}

inline void set_times(std::byte* entry, std::uint64_t start, std::uint64_t end) {
  set_start(entry, start);
  set_end(entry, end);
}

inline constexpr const char* unfinished_key = "unfinished";
inline constexpr std::size_t unfinished_mark_size =
    sizeof(AnnotationArg) + padded(std::string_view(unfinished_key).size());

inline std::uint16_t source_of_entry(const std::byte* entry) {
  return reinterpret_cast<const EntryHeader*>(entry)->source;
}

inline std::uint64_t start_of_entry(const std::byte* entry) {
  return reinterpret_cast<const AnnotationEntry*>(entry)->start;
}

inline std::string_view name_of_entry(const std::byte* entry) {
  const auto* head = reinterpret_cast<const AnnotationEntry*>(entry);
  return {reinterpret_cast<const char*>(head + 1), head->name_length};
}

// Gives the entry's new end.
inline std::byte* append_args(std::byte* entry, std::span<const MeasuredArg> args) {
  AnnotationEntry head{};
  std::memcpy(&head, entry, sizeof head);
  std::byte* end = entry + head.header.size;
  for (const MeasuredArg& arg : args) {
    end = put_arg(end, arg);
    ++head.arg_count;
  }
  head.header.size = static_cast<std::uint32_t>(end - entry);
  put(entry, head);
  return end;
}

// For a range that the program did not end.
inline constexpr tracebay_arg unfinished_arg{unfinished_key, TRACEBAY_TYPE_BOOL, 0, {.u = 1}};

inline std::byte* mark_unfinished(std::byte* entry) {
  const MeasuredArg mark = MeasuredArg::of(unfinished_arg);
  return append_args(entry, {&mark, 1});
}

}  // namespace tracebay::capture
