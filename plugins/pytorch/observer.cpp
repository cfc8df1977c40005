#include "observer.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "collectives.hpp"
#include "input_values.hpp"
#include "inputs.hpp"

namespace tracebay::pytorch {
namespace {

constexpr std::string_view optimiser_prefix = "Optimizer.step#";
constexpr std::string_view profiler_step_prefix = "ProfilerStep#";

constinit std::atomic<const Library*> the_library{nullptr};

// A record may end out of order, or on another thread.
struct Open final : ObserverContext {
  explicit Open(Session& own) : session(own) {}

  Session& session;
  tracebay_span span = 0;
  std::size_t step_name = 0;  // A hash, if it may end a step.
  bool is_counted = true;     // In open_step_ranges, if it has that.
};

// An exception would end the program's operator.
template <typename Begin>
std::unique_ptr<ObserverContext> open_with(Begin begin) {
  Session* session = current_session.get();
  std::unique_ptr<Open> open;
  if (session != nullptr && sdk::guard(nullptr, [&] {
                              if (!session->has_begun.load(std::memory_order_relaxed) &&
                                  !session->has_begun.exchange(true)) {
                                session->context.mark_step(TRACEBAY_STEP_BEGINS);
                              }
                              open = std::make_unique<Open>(*session);
                              begin(*the_library.load(std::memory_order_relaxed), *open);
                            }) != TRACEBAY_OK) {
    session->context.report_loss("a record could not be read");
  }
  return open;
}

template <bool WithShapes>
std::unique_ptr<ObserverContext> start_operator(const Record& record) {
  return open_with([&](const Library& torch, Open& open) {
    const char* name = torch.name(record);
    if (name[0] == collective_operator[0] && name == collective_operator) [[unlikely]] {
      Library::Texts texts = torch.describe_collective(record);
      open.span = open.session.context.begin(TRACEBAY_SPAN_OPERATOR, name, collective_args(texts));
      return;
    }
    std::array<tracebay_arg, 5> args;
    std::size_t count = 0;
    if (const std::int64_t number = torch.sequence_number(record); number >= 0) {
      args[count++] = {"Sequence number", TRACEBAY_TYPE_INT, 0, {.i = number}};
      args[count++] = sdk::arg("Fwd thread id", torch.forward_thread(record));
    }
    const auto begin = [&] {
      open.span = open.session.context.begin(TRACEBAY_SPAN_OPERATOR, name, {args.data(), count});
    };
    if (!WithShapes || torch.inputs(record).empty()) {
      return begin();
    }
    const Inputs inputs(torch, torch.inputs(record));
    args[count++] = inputs.dims();
    args[count++] = inputs.types();
    if (!needs_input_values(name)) {
      return begin();
    }
    const InputValues values(torch, torch.inputs(record));
    args[count++] = values.arg();
    begin();
  });
}

// The part of its name that is the same in each step, if the range may end one.
std::string_view step_name_of(std::string_view name, std::string_view wanted) {
  if (wanted.empty()) {
    return name.starts_with(optimiser_prefix)       ? name
           : name.starts_with(profiler_step_prefix) ? profiler_step_prefix
                                                    : "";
  }
  const bool matches = wanted.ends_with('*') ? name.starts_with(wanted.substr(0, wanted.size() - 1))
                                             : name == wanted;
  return matches ? wanted : "";
}

void note_step_range(std::string_view name, Open& open) {
  Session& session = open.session;
  const std::string_view step_name = step_name_of(name, session.settings.step);
  if (step_name.empty()) {
    return;
  }
  open.step_name = std::hash<std::string_view>()(step_name) | 1U;
  // torch.profiler's steps lie around the optimiser's, and do not make those inner ones.
  if (step_name.data() == profiler_step_prefix.data()) {
    open.is_counted = false;
  } else if (session.open_step_ranges++ == 0 && !session.settings.step.empty()) {
    session.context.mark_step(TRACEBAY_STEP_BEGINS);
  }
}

std::unique_ptr<ObserverContext> start_range(const Record& record) {
  return open_with([&](const Library& torch, Open& open) {
    const char* name = torch.name(record);
    note_step_range(name, open);
    // Under its own name it would be a step, with a number of another series.
    const std::string renamed = std::string_view(name).starts_with(profiler_step_prefix)
                                    ? std::string("torch.profiler.") + name
                                    : "";
    // The tensors of a collective.
    const Inputs inputs(torch, torch.inputs(record));
    const std::array args{inputs.dims(), inputs.types()};
    open.span =
        open.session.context.begin(TRACEBAY_SPAN_RANGE, renamed.empty() ? name : renamed.c_str(),
                                   {args.data(), inputs.has_tensors() ? args.size() : 0});
  });
}

void end_step_range(const Open& open) {
  Session& session = open.session;
  if (open.is_counted && --session.open_step_ranges != 0) {
    return;
  }
  std::size_t ender = 0;
  if (session.step_ender.compare_exchange_strong(ender, open.step_name) ||
      ender == open.step_name) {
    session.context.mark_step(TRACEBAY_STEP_ENDS);
    if (session.allocator && current_session.get() == &session) {
      session.allocator->request();
    }
  }
}

void end_record(const Record& /*record*/, ObserverContext* context) {
  if (const auto* open = static_cast<const Open*>(context)) {
    open->session.context.end(open->span);
    if (open->step_name != 0) [[unlikely]] {
      end_step_range(*open);
    }
  }
}

}  // namespace

Session::Session(const sdk::Context& own_context, Settings own_settings,
                 const std::optional<sdk::Python>& python)
    : context(own_context), settings(std::move(own_settings)) {
  if (python && context.wants(TRACEBAY_KIND_COUNTER)) {
    allocator.emplace(*python, context);
  }
}

std::vector<Callback> callbacks_for(const Library& library, const Settings& settings) {
  the_library = &library;
  Callback ranges{.start = start_range, .end = end_record, .needs_inputs = true};
  ranges.scopes[Callback::user_scope] = true;
  if (!settings.operators) {
    return {ranges};
  }
  Callback operators{.start = settings.shapes ? start_operator<true> : start_operator<false>,
                     .end = end_record,
                     .needs_inputs = settings.shapes};
  operators.scopes.fill(true);
  operators.scopes[Callback::user_scope] = false;
  return {ranges, operators};
}

}  // namespace tracebay::pytorch
