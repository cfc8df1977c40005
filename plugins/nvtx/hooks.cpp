#include "hooks.hpp"

#include <initializer_list>
#include <tracebay/sdk/nesting.hpp>

#include "event.hpp"
#include "payloads.hpp"

namespace tracebay::nvtx {
namespace {

using api::Attributes;
using api::Data;

constinit thread_local sdk::Nesting pushed;

// Calls `use(context, event)` if a session runs.
template <typename Use, typename... Parts>
void with_event(const sdk::Context* context, Domain* domain, Use use, Parts... parts) {
  if (context != nullptr && sdk::guard(nullptr, [&] {
                              Event event(Domain::of(domain));
                              event.take(parts...);
                              use(*context, event);
                            }) != TRACEBAY_OK) {
    context->report_loss("out of memory");
  }
}

template <typename... Parts>
tracebay_span begin_span(std::uint32_t role, Domain* domain, Parts... parts) {
  tracebay_span span = 0;
  const auto begin = [&](const sdk::Context& context, Event& event) {
    event.add_domain();
    span = context.begin(role, event.name, event.args());
  };
  with_event(current_session.get(), domain, begin, parts...);
  return span;
}

template <typename... Parts>
void mark(Domain* domain, Parts... parts) {
  const auto write = [](const sdk::Context& context, Event& event) {
    event.add_domain();
    context.instant(event.name, event.args());
  };
  with_event(current_session.get(), domain, write, parts...);
}

template <typename... Parts>
tracebay_span start(Domain* domain, Parts... parts) {
  return begin_span(TRACEBAY_SPAN_DETACHED, domain, parts...);
}

// NCCL tells a new communicator's id only at the end of its range.
void end_with(Domain* domain, tracebay_span span, const Data* payloads, std::size_t count) {
  const auto end = [&](const sdk::Context& context, Event& event) {
    context.end(span, event.args());
  };
  with_event(span != 0 ? current_session.latest() : nullptr, domain, end, payloads, count);
}

void end_range(Domain* domain, tracebay_span span) { end_with(domain, span, nullptr, 0); }

// Like the pops, it gives the range's depth in its domain.
template <typename... Parts>
int push(Domain* domain, Parts... parts) {
  pushed.push(current_session.get(), domain,
              [&] { return begin_span(TRACEBAY_SPAN_RANGE, domain, parts...); });
  return pushed.depth_of(domain) - 1;
}

int pop_with(Domain* domain, const Data* payloads, std::size_t count) {
  const std::optional<tracebay_span> span = pushed.pop(domain);
  end_with(domain, span.value_or(0), payloads, count);
  return span ? pushed.depth_of(domain) : -1;
}

int pop(Domain* domain) { return pop_with(domain, nullptr, 0); }

// Gives what `body` gives, or nothing if memory runs out.
template <typename Body>
auto or_nothing(Body body) {
  decltype(body()) result{};
  sdk::guard(nullptr, [&] { result = body(); });
  return result;
}

template <typename Text>
Domain* create_domain(Text name) {
  return or_nothing([&] { return Domain::named(narrow(name)); });
}

template <typename Text>
const char* register_string(Domain* /*domain*/, Text text) {
  return or_nothing([&] { return keep_text(narrow(text)); });
}

template <typename Text>
void name_category(Domain* domain, std::uint32_t category, Text name) {
  sdk::guard(nullptr, [&] { Domain::of(domain).name_category(category, narrow(name)); });
}

template <typename Text>
void name_thread(std::uint32_t thread, Text name) {
  if (const sdk::Context* context = current_session.started()) {
    sdk::guard(nullptr, [&] { context->name_thread(thread, narrow(name).c_str()); });
  }
}

template <typename Text>
void name_stream(std::uint64_t stream, Text name) {
  if (const sdk::Context* context = current_session.started()) {
    sdk::guard(nullptr, [&] { context->name_stream("cuda", stream, narrow(name).c_str()); });
  }
}

template <auto Hook>
struct InDefaultDomain;

template <typename Result, typename... Arguments, Result (*Hook)(Domain*, Arguments...)>
struct InDefaultDomain<Hook> {
  static Result call(Arguments... arguments) { return Hook(nullptr, arguments...); }
};

struct Slot {
  template <typename Function>
  Slot(unsigned own_index, Function* own_function)
      : index(own_index), function(reinterpret_cast<api::Function>(own_function)) {}

  unsigned index;
  api::Function function;
};

void fill(const api::Modules& modules, api::Modules::Id module, std::initializer_list<Slot> hooks) {
  api::Function** slots = nullptr;
  unsigned count = 0;
  if (modules.slots_of(module, &slots, &count) == 0) {
    return;
  }
  for (const Slot& hook : hooks) {
    if (hook.index < count && slots[hook.index] != nullptr) {
      *slots[hook.index] = hook.function;
    }
  }
}

}  // namespace

void fill_slots(const api::Modules& modules) {
  using Ex = const Attributes*;
  using A = const char*;
  using W = const wchar_t*;
  fill(modules, api::Modules::core,
       {{1, InDefaultDomain<mark<Ex>>::call},
        {2, InDefaultDomain<mark<A>>::call},
        {3, InDefaultDomain<mark<W>>::call},
        {4, InDefaultDomain<start<Ex>>::call},
        {5, InDefaultDomain<start<A>>::call},
        {6, InDefaultDomain<start<W>>::call},
        {7, InDefaultDomain<end_range>::call},
        {8, InDefaultDomain<push<Ex>>::call},
        {9, InDefaultDomain<push<A>>::call},
        {10, InDefaultDomain<push<W>>::call},
        {11, InDefaultDomain<pop>::call},
        {12, InDefaultDomain<name_category<A>>::call},
        {13, InDefaultDomain<name_category<W>>::call},
        {14, &name_thread<A>},
        {15, &name_thread<W>}});
  fill(modules, api::Modules::domains,
       {{1, +mark<Ex>},
        {2, +start<Ex>},
        {3, end_range},
        {4, +push<Ex>},
        {5, pop},
        {8, &name_category<A>},
        {9, &name_category<W>},
        {10, &register_string<A>},
        {11, &register_string<W>},
        {12, &create_domain<A>},
        {13, &create_domain<W>}});
  fill(modules, api::Modules::cuda, {{5, &name_stream<A>}, {6, &name_stream<W>}});
  fill(modules, api::Modules::cuda_runtime, {{3, &name_stream<A>}, {4, &name_stream<W>}});
}

void fill_slots(const api::Extension& extension) {
  const bool is_known = extension.compatibility == 0x103 || extension.compatibility == 0x104;
  if (extension.module != api::Extension::payloads || !is_known || extension.segment_count == 0) {
    return;
  }
  const auto add_schema = [](Domain* domain, const api::Schema* schema) {
    return or_nothing([&] { return schema ? register_schema(Domain::of(domain), *schema) : 0; });
  };
  const auto add_enum = [](Domain* domain, const api::Enum* declared) {
    return or_nothing([&] { return declared ? register_enum(Domain::of(domain), *declared) : 0; });
  };
  const auto is_enabled = [](Domain*) -> std::uint8_t { return 1; };
  const api::Segment& segment = extension.segments[0];
  for (const Slot& hook : {Slot{0, +add_schema},
                           {1, +add_enum},
                           {2, +mark<const Data*, std::size_t>},
                           {3, +push<const Data*, std::size_t>},
                           {4, pop_with},
                           {5, +start<const Data*, std::size_t>},
                           {6, end_with},
                           {7, +is_enabled}}) {
    if (hook.index < segment.slot_count) {
      segment.slots[hook.index] = reinterpret_cast<std::intptr_t>(hook.function);
    }
  }
}

}  // namespace tracebay::nvtx
