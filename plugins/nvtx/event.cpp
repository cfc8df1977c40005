#include "event.hpp"

#include <algorithm>
#include <bit>
#include <tracebay/sdk/sink.hpp>
#include <tracebay/sdk/utf8.hpp>
#include <utility>

#include "payloads.hpp"

namespace tracebay::nvtx {

using api::Attributes;

std::string narrow(const wchar_t* text) {
  std::string bytes;
  for (; text != nullptr && *text != 0; ++text) {
    sdk::append_utf8(bytes, static_cast<std::uint32_t>(*text));
  }
  return bytes;
}

void Event::take(const Attributes* attributes) {
  if (attributes == nullptr) {
    return;
  }
  if (attributes->message_type == Attributes::wide) {
    take(static_cast<const wchar_t*>(attributes->message));
  } else if (attributes->message_type == Attributes::ascii ||
             attributes->message_type == Attributes::registered) {
    take(static_cast<const char*>(attributes->message));
  }
  if (attributes->category != 0) {
    const char* category = domain_.category_name(attributes->category);
    add(category != nullptr ? sdk::arg("category", category)
                            : sdk::arg("category", std::uint64_t{attributes->category}));
  }
  if (attributes->payload_type == Attributes::extended) {
    take(std::bit_cast<const api::Data*>(attributes->payload),
         static_cast<std::size_t>(std::max(attributes->payload_count, 0)));
  } else {
    take_number(*attributes);
  }
}

void Event::take_number(const Attributes& attributes) {
  const auto add_payload = [&](std::uint32_t type, tracebay_value value) {
    add({"payload", type, 0, value});
  };
  const auto low = static_cast<std::uint32_t>(attributes.payload);
  switch (attributes.payload_type) {
    case Attributes::uint64:
      return add_payload(TRACEBAY_TYPE_UINT, {.u = attributes.payload});
    case Attributes::int64:
      return add_payload(TRACEBAY_TYPE_INT, {.u = attributes.payload});
    case Attributes::float64:
      return add_payload(TRACEBAY_TYPE_DOUBLE, {.u = attributes.payload});
    case Attributes::uint32:
      return add_payload(TRACEBAY_TYPE_UINT, {.u = low});
    case Attributes::int32:
      return add_payload(TRACEBAY_TYPE_INT, {.i = static_cast<std::int32_t>(low)});
    case Attributes::float32:
      return add_payload(TRACEBAY_TYPE_DOUBLE, {.d = std::bit_cast<float>(low)});
    case Attributes::no_payload:
      return;
    default:
      mark_as_partial();
  }
}

void Event::take(const api::Data* payloads, std::size_t count) {
  for (const api::Data& payload : std::span(payloads, payloads != nullptr ? count : 0)) {
    decode_payload(payload, *this);
  }
}

void Event::add_domain() {
  if (domain_.name() != nullptr) {
    add(sdk::arg("domain", domain_.name()));
  }
}

void Event::add(const tracebay_arg& arg) {
  const bool is_repeated = std::ranges::any_of(args(), [&](const tracebay_arg& earlier) {
    return std::string_view(earlier.key) == arg.key;
  });
  if (count_ + 1 >= args_.size()) {
    return mark_as_partial();
  }
  args_[count_] = arg;
  args_[count_].key = is_repeated ? keep(arg.key + (" " + std::to_string(count_))) : arg.key;
  ++count_;
}

void Event::mark_as_partial() {
  if (!std::exchange(is_partial_, true)) {
    args_[count_++] = {"payload not decoded", TRACEBAY_TYPE_BOOL, 0, {.u = 1}};
  }
}

}  // namespace tracebay::nvtx
