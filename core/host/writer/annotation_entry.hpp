// Encodes the host's own records.
#pragma once

#include <tracebay/types.h>

#include <new>
#include <span>
#include <string_view>

#include "core/host/writer/chunk.hpp"

namespace tracebay::capture {

// An argument whose texts have been measured. Its members are left unset until then.
struct MeasuredArg {
  const tracebay_arg* arg;
  std::size_t key_length;
  std::size_t text_length;

  static MeasuredArg of(const tracebay_arg& arg) {
    return {&arg, std::strlen(arg.key),
            arg.type == TRACEBAY_TYPE_STRING ? std::strlen(arg.value.text) : 0};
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
};

constexpr std::size_t annotation_size(std::string_view name) {
  return sizeof(AnnotationEntry) + padded(name.size());
}

[[gnu::always_inline]] inline std::byte* put_arg(std::byte* at, const MeasuredArg& measured) {
  const tracebay_arg& arg = *measured.arg;
  const bool is_text = arg.type == TRACEBAY_TYPE_STRING;
  auto* head = new (at) AnnotationArg;
  head->value = is_text ? measured.text_length : arg.value.u;
  head->key_length = static_cast<std::uint32_t>(measured.key_length);
  head->type = arg.type;
  at = put_padded(at + sizeof *head, {arg.key, measured.key_length});
  return is_text ? put_padded(at, {arg.value.text, measured.text_length}) : at;
}

// `size` is that of the name and of each argument together. Times are set apart.
[[gnu::always_inline]] inline std::byte* put_annotation(std::byte* at, const Annotation& annotation,
                                                        std::size_t size, std::uint64_t id) {
  // In place: a copy from the stack would wait for each of these narrow stores.
  auto* entry = new (at) AnnotationEntry;
  entry->header = {static_cast<std::uint32_t>(size), EntryType::annotation, 0};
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

// Adds an argument to a range that the program did not end. Gives the entry's new end.
inline std::byte* mark_unfinished(std::byte* entry) {
  AnnotationEntry head{};
  std::memcpy(&head, entry, sizeof head);
  const tracebay_arg mark{unfinished_key, TRACEBAY_TYPE_BOOL, 0, {.u = 1}};
  std::byte* end = put_arg(entry + head.header.size, MeasuredArg::of(mark));
  head.header.size += unfinished_mark_size;
  ++head.arg_count;
  put(entry, head);
  return end;
}

}  // namespace tracebay::capture
