// The name and the arguments of one range or mark.
#pragma once

#include <tracebay/types.h>

#include <array>
#include <forward_list>
#include <span>
#include <string>

#include "api.hpp"
#include "registry.hpp"

namespace tracebay::nvtx {

std::string narrow(const wchar_t* text);
inline std::string narrow(const char* text) { return text != nullptr ? text : ""; }

// It points into what it was given, and into itself.
class Event {
public:
  explicit Event(const Domain& domain) : domain_(domain) {}
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void take(const char* text) { name = text != nullptr ? text : name; }
  void take(const wchar_t* text) { name = keep(narrow(text)); }
  void take(const api::Attributes* attributes);
  void take(const api::Data* payloads, std::size_t count);

  void add_domain();
  void add(const tracebay_arg& arg);
  // Says in the trace that a part of a payload is not shown.
  void mark_as_partial();
  const char* keep(std::string text) { return texts_.emplace_front(std::move(text)).c_str(); }

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] std::span<const tracebay_arg> args() const { return {args_.data(), count_}; }

  const char* name = "(unnamed)";

private:
  void take_number(const api::Attributes& attributes);

  const Domain& domain_;
  std::array<tracebay_arg, 64> args_;  // Left unset beyond the count.
  std::size_t count_ = 0;
  bool is_partial_ = false;
  std::forward_list<std::string> texts_;
};

}  // namespace tracebay::nvtx
