#include "payloads.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <tracebay/sdk/sink.hpp>
#include <vector>

namespace tracebay::nvtx {
namespace {

enum class Form : std::uint8_t { whole, natural, real, text_pointer, inline_text };

struct Scalar {
  Form form;
  std::size_t size;
};

// By NVTX_PAYLOAD_ENTRY_TYPE_*.
std::optional<Scalar> scalar_of(std::uint64_t type) {
  constexpr std::uint64_t last_integer = 18;
  if (type >= 1 && type <= last_integer) {  // Signed and unsigned in turn.
    constexpr std::array<std::size_t, 9> sizes{1, 2, 4, 8, 8, 1, 2, 4, 8};
    return Scalar{type % 2 == 1 ? Form::whole : Form::natural, sizes[(type - 1) / 2]};
  }
  switch (type) {
    case 19:  // float
    case 43:
      return Scalar{Form::real, 4};
    case 20:  // double
    case 44:
      return Scalar{Form::real, 8};
    case 32:  // A byte.
      return Scalar{Form::natural, 1};
    case 68:  // A category, a colour, a pid or a tid.
    case 69:
    case 71:
    case 73:
      return Scalar{Form::natural, 4};
    case 22:  // A size, an address, a scope, a pid or a tid.
    case 23:
    case 70:
    case 72:
    case 74:
      return Scalar{Form::natural, 8};
    case 75:  // A C string, or a registered one.
    case 76:
    case 80:
      return Scalar{Form::text_pointer, sizeof(char*)};
    default:
      return std::nullopt;
  }
}

}  // namespace

// Of a schema, or of an enum.
struct Layout {
  struct Field {
    const char* key;
    Scalar scalar;
    std::size_t offset = 0;
    bool is_message = false;
    std::shared_ptr<const Layout> enumeration;
  };

  std::vector<Field> fields;
  bool is_partial = false;
  std::size_t enum_size = 0;
  std::map<std::uint64_t, const char*> enum_names;
};

namespace {

std::optional<Layout::Field> field_of(const Domain& domain, const api::Entry& entry) {
  using api::Entry;
  std::shared_ptr<const Layout> enumeration = domain.layout(entry.type);
  std::optional<Scalar> scalar = enumeration && enumeration->enum_size != 0
                                     ? Scalar{Form::natural, enumeration->enum_size}
                                     : scalar_of(entry.type);
  std::uint64_t understood = Entry::is_hidden | Entry::is_message | Entry::is_deep;
  if (scalar && scalar->form == Form::text_pointer) {
    understood |= entry.length != 0 ? Entry::is_fixed_array : Entry::is_pointer;
    scalar = entry.length != 0 ? Scalar{Form::inline_text, entry.length} : scalar;
  }
  if (!scalar || (entry.flags & ~understood) != 0) {
    return std::nullopt;
  }
  return Layout::Field{keep_text(entry.name != nullptr ? entry.name : "payload"), *scalar,
                       entry.offset, (entry.flags & Entry::is_message) != 0,
                       std::move(enumeration)};
}

tracebay_arg read_field(const Layout::Field& field, const char* bytes, Event& event) {
  const auto [form, size] = field.scalar;
  if (form == Form::inline_text) {
    return sdk::arg(field.key, event.keep({bytes, strnlen(bytes, size)}));
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  if (field.enumeration) {
    const auto name = field.enumeration->enum_names.find(bits);
    if (name != field.enumeration->enum_names.end()) {
      return sdk::arg(field.key, name->second);
    }
  }
  const std::size_t unused = 64 - (8 * size);
  switch (form) {
    case Form::whole:
      return {field.key,
              TRACEBAY_TYPE_INT,
              0,
              {.i = static_cast<std::int64_t>(bits << unused) >> unused}};
    case Form::real:
      return {field.key,
              TRACEBAY_TYPE_DOUBLE,
              0,
              {.d = size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                              : std::bit_cast<double>(bits)}};
    case Form::text_pointer:
      return sdk::arg(field.key, bits != 0 ? std::bit_cast<const char*>(bits) : "");
    default:
      return sdk::arg(field.key, bits);
  }
}

void add_field(const Layout::Field& field, const api::Data& payload, Event& event) {
  if (field.offset > payload.size || field.scalar.size > payload.size - field.offset) {
    return event.mark_as_partial();
  }
  const tracebay_arg arg =
      read_field(field, static_cast<const char*>(payload.bytes) + field.offset, event);
  if (field.is_message && arg.type == TRACEBAY_TYPE_STRING) {
    event.name = arg.value.text;
  } else {
    event.add(arg);
  }
}

}  // namespace

std::uint64_t register_schema(Domain& domain, const api::Schema& schema) {
  using api::Schema;
  const auto layout = std::make_shared<Layout>();
  layout->is_partial = schema.type != Schema::static_type || schema.entries == nullptr;
  const std::size_t count = (schema.mask & Schema::has_entry_count) != 0 && schema.entry_count != 0
                                ? schema.entry_count
                                : SIZE_MAX;
  const std::size_t packing =
      (schema.mask & Schema::has_alignment) != 0 && schema.alignment != 0 ? schema.alignment : 8;
  // An entry without an offset follows the one before it, as in C.
  std::size_t end = 0;
  bool end_is_known = true;
  for (std::size_t index = 0; schema.type == Schema::static_type && schema.entries != nullptr &&
                              index < count && schema.entries[index].type != 0;
       ++index) {
    const api::Entry& entry = schema.entries[index];
    std::optional<Layout::Field> field = field_of(domain, entry);
    if (!field || (entry.offset == 0 && !end_is_known)) {
      layout->is_partial = true;
      end_is_known = false;
      continue;
    }
    if (entry.offset == 0) {
      const std::size_t alignment =
          field->scalar.form == Form::inline_text ? 1 : std::min(field->scalar.size, packing);
      field->offset = (end + alignment - 1) / alignment * alignment;
    }
    end = field->offset + field->scalar.size;
    end_is_known = true;
    if ((entry.flags & api::Entry::is_hidden) == 0) {
      layout->fields.push_back(*field);
    }
  }
  return domain.add_layout((schema.mask & Schema::has_id) != 0 ? schema.id : 0, layout);
}

std::uint64_t register_enum(Domain& domain, const api::Enum& declared) {
  const auto layout = std::make_shared<Layout>();
  layout->enum_size = declared.size <= 8 ? declared.size : 0;
  layout->is_partial = true;  // If it is given as a payload's schema.
  for (const api::EnumValue& value :
       std::span(declared.values, declared.values != nullptr ? declared.value_count : 0)) {
    if (value.name != nullptr) {
      layout->enum_names[value.value] = keep_text(value.name);
    }
  }
  return domain.add_layout((declared.mask & api::Enum::has_id) != 0 ? declared.id : 0, layout);
}

void decode_payload(const api::Data& payload, Event& event) {
  if (payload.bytes == nullptr) {
    return;
  }
  if (const std::shared_ptr<const Layout> layout = event.domain().layout(payload.schema)) {
    for (const Layout::Field& field : layout->fields) {
      add_field(field, payload, event);
    }
    if (layout->is_partial) {
      event.mark_as_partial();
    }
  } else if (const auto scalar = scalar_of(payload.schema);
             scalar && scalar->form != Form::text_pointer && scalar->size == payload.size) {
    add_field({"payload", *scalar}, payload, event);
  } else {
    event.mark_as_partial();
  }
}

}  // namespace tracebay::nvtx
