#include "hooks.hpp"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tracebay/sdk/fork_safe.hpp>
#include <tracebay/sdk/nesting.hpp>
#include <utility>

namespace tracebay::itt {
namespace {

struct Domain {
  volatile int is_enabled = 1;  // The program reads and writes it.
  const char* text = nullptr;
  std::array<void*, 4> unused{};
};

struct String {
  const char* text = nullptr;
  std::array<void*, 4> unused{};
};

struct Id {
  std::array<std::uint64_t, 3> words;

  auto operator<=>(const Id&) const = default;
};

// Once it has a collector, a copy no longer makes these itself. Handles outlive sessions.
template <typename Handle>
Handle* create(const char* text) {
  struct Handles {
    std::map<std::string, Handle, std::less<>> by_text;
  };
  Handle* handle = nullptr;
  sdk::guard(nullptr, [&] {
    const sdk::ForkSafe<Handles> handles;
    const auto [entry, is_new] = handles->by_text.try_emplace(text != nullptr ? text : "");
    handle = &entry->second;
    if (is_new) {
      handle->text = entry->first.c_str();
    }
  });
  return handle;
}

constinit thread_local sdk::Nesting tasks;

struct Overlapped {
  std::multimap<std::pair<const Domain*, Id>, tracebay_span> open;
};

const char* name_of(const String* name) {
  return name != nullptr && name->text != nullptr ? name->text : "(unnamed)";
}

std::array<tracebay_arg, 1> args_of(const Domain* domain) {
  return {sdk::arg("domain", domain != nullptr && domain->text != nullptr ? domain->text : "")};
}

void begin_task(const Domain* domain, Id /*id*/, Id /*parent*/, const String* name) {
  const sdk::Context* context = current_session.get();
  tasks.push(context, domain,
             [&] { return context->begin(TRACEBAY_SPAN_RANGE, name_of(name), args_of(domain)); });
}

void begin_function_task(const Domain* domain, Id id, Id parent, const void* /*function*/) {
  begin_task(domain, id, parent, nullptr);
}

void end_span(tracebay_span span) {
  if (span != 0) {
    current_session.latest()->end(span);
  }
}

void end_task(const Domain* domain) { end_span(tasks.pop(domain).value_or(0)); }

void begin_overlapped(const Domain* domain, Id id, Id /*parent*/, const String* name) {
  const sdk::Context* context = current_session.get();
  if (const tracebay_span span = context != nullptr ? context->begin(TRACEBAY_SPAN_DETACHED,
                                                                     name_of(name), args_of(domain))
                                                    : 0) {
    sdk::guard(nullptr,
               [&] { sdk::ForkSafe<Overlapped>()->open.emplace(std::pair(domain, id), span); });
  }
}

void end_overlapped(const Domain* domain, Id id) {
  tracebay_span span = 0;
  sdk::guard(nullptr, [&] {
    const auto task = sdk::ForkSafe<Overlapped>()->open.extract(std::pair(domain, id));
    span = task.empty() ? 0 : task.mapped();
  });
  end_span(span);
}

void mark(const Domain* domain, Id /*id*/, const String* name, int /*scope*/) {
  if (const sdk::Context* context = current_session.get()) {
    context->instant(name_of(name), args_of(domain));
  }
}

void name_thread(const char* name) {
  if (const sdk::Context* context = current_session.started();
      context != nullptr && name != nullptr) {
    context->name_thread(0, name);
  }
}

void* hook_for(std::string_view slot) {
  void* found = nullptr;
  const auto offer = [&](std::string_view name, auto* function) {
    found = slot == name ? reinterpret_cast<void*>(function) : found;
  };
  offer("__itt_domain_create", &create<Domain>);
  offer("__itt_string_handle_create", &create<String>);
  offer("__itt_task_begin", begin_task);
  offer("__itt_task_begin_fn", begin_function_task);
  offer("__itt_task_end", end_task);
  offer("__itt_task_begin_overlapped", begin_overlapped);
  offer("__itt_task_end_overlapped", end_overlapped);
  offer("__itt_marker", mark);
  offer("__itt_thread_set_name", name_thread);
  return found;
}

}  // namespace

// Every slot is set: one that kept its function for the first use would call itself without end.
void fill_slots(const Copy& copy) {
  for (const Slot* slot = copy.slots; slot->name != nullptr; ++slot) {
    void* hook = hook_for(slot->name);
    *slot->function = hook != nullptr ? hook : slot->without_collector;
  }
}

}  // namespace tracebay::itt
