#include <map>
#include <vector>

#include "core/trace/link/linker.hpp"
#include "tests/support/catch.hpp"

namespace tracebay::linking {
namespace {

using timeline::Event;

constexpr std::uint32_t main_thread = 0;
constexpr std::uint32_t other_thread = 1;
constexpr std::uint32_t autograd_thread = 2;
constexpr std::uint32_t stream = 3;
constexpr std::uint32_t other_process = 4;

// Each adding function gives the event's ordinal, which indexes `events`.
class Trace {
public:
  explicit Trace(bool is_capture = true) : linker_({.is_capture = is_capture}, links) {}

  std::size_t slice(Role role, std::int64_t start, std::int64_t end, std::uint64_t id = 0,
                    std::uint32_t row = main_thread, std::uint16_t domain = 0) {
    linker_.add(ThreadSlice{start, end, events.size(), id, row, domain, role});
    events.push_back(
        {.category = timeline::Symbol(role == Role::op ? timeline::operator_category : ""),
         .correlation = role > Role::scope ? id : 0});
    return events.size() - 1;
  }

  std::size_t work(std::int64_t start, std::uint64_t correlation, std::uint64_t owner = 0,
                   bool is_sure = false) {
    linker_.add(Work{correlation, start, start + 10, events.size(), owner, stream, 0, 0,
                     Kind::kernel, true, true, is_sure});
    events.push_back({.device = 0, .correlation = correlation});
    return events.size() - 1;
  }

  // Gives the work.
  std::size_t launch(std::int64_t time, std::uint32_t row = main_thread) {
    const std::uint64_t correlation = 1000 + events.size();
    slice(Role::launch, time, time + 2, correlation, row);
    return work(time + 1000, correlation);
  }

  void link() {
    const std::vector<Row> rows{{}, {}, {.works_for_another = true}, {}, {.process = 1}};
    linker_.run(rows, false);
    links.rewind();
    for (std::size_t ordinal = 0; ordinal < events.size(); ++ordinal) {
      links.apply(ordinal, events[ordinal]);
      for (RangeSpan span{}; take(links.spans, ordinal, span);) {
        spans[ordinal] = {span.start, span.end};
      }
    }
  }

  const Event& operator[](std::size_t ordinal) const { return events.at(ordinal); }

  Links links{std::make_shared<timeline::SpillFile>()};
  std::vector<Event> events;
  std::map<std::size_t, std::pair<std::int64_t, std::int64_t>> spans;

private:
  Linker linker_;
};

TEST_CASE("the launches of a reused correlation get numbers and arrows of their own") {
  Trace trace(GENERATE(true, false));
  const auto late_work = trace.work(300, 7);
  const auto second = trace.slice(Role::launch, 200, 210, 7);
  const auto first = trace.slice(Role::launch, 20, 30, 7);
  const auto stamped_early = trace.work(10, 7);
  const auto early_work = trace.work(100, 7);
  trace.link();
  CHECK(trace[early_work].launch == trace[first].launch);
  CHECK(trace[stamped_early].launch == trace[first].launch);
  CHECK(trace[late_work].launch == trace[second].launch);
  CHECK(trace[first].launch != trace[second].launch);
  CHECK(trace[late_work].launched == 200);
  CHECK(std::vector<int>{trace[first].arrow, trace[early_work].arrow, trace[second].arrow} ==
        std::vector{1, 1, 0});
}

TEST_CASE(
    "neither a call inside the launch, nor a lesser one, nor another domain's takes its work") {
  Trace trace;
  const auto launch = trace.slice(Role::launch, 0, 50, 7);
  const auto inside = trace.slice(Role::launch, 10, 20, 7);
  const auto wait = trace.slice(Role::api_call, 60, 500, 7);
  const auto foreign = trace.slice(Role::launch, 70, 80, 7, other_process, 1);
  const auto work = trace.work(100, 7);
  trace.link();
  CHECK(trace[work].launch == trace[launch].launch);
  CHECK(trace[work].launch != 0);
  CHECK(trace[inside].launch + trace[wait].launch + trace[foreign].launch == 0);
}

TEST_CASE("ranges and operators nest apart, and are numbered from the outside in") {
  Trace trace;
  const auto work = trace.launch(50);
  const auto inner_op = trace.slice(Role::op, 40, 60);
  const auto inner = trace.slice(Role::range, 30, 70);
  const auto outer_op = trace.slice(Role::op, 20, 80);
  const auto outer = trace.slice(Role::range, 10, 90, 5);
  trace.link();
  CHECK(trace[work].range == trace[inner].range);
  CHECK(trace[work].op == trace[inner_op].op);
  CHECK(trace[inner].parent == trace[outer].range);
  CHECK(trace[inner_op].parent == trace[outer_op].op);
  CHECK(trace[outer].range < trace[inner].range);
  CHECK(trace[inner].range_id > 5);
  CHECK(trace[work].range_id == trace[inner].range_id);
}

TEST_CASE("a step is the whole process's, and autograd works in the ranges of the busiest thread") {
  Trace trace;
  const auto step = trace.slice(Role::step, 0, 900);
  trace.launch(10);
  const auto backward = trace.slice(Role::range, 100, 500);
  const auto loading = trace.slice(Role::range, 150, 400, 0, other_thread);
  const auto hook = trace.slice(Role::range, 300, 350, 0, autograd_thread);
  const auto gradient = trace.launch(200, autograd_thread);
  const auto in_hook = trace.launch(310, autograd_thread);
  const auto beside = trace.launch(450, other_thread);
  const auto elsewhere = trace.launch(460, other_process);
  trace.link();
  CHECK(trace[gradient].range == trace[backward].range);
  CHECK(trace[in_hook].range == trace[hook].range);
  CHECK(trace[hook].parent == trace[backward].range);
  CHECK(trace[loading].parent == trace[step].range);
  CHECK(trace[beside].range == trace[step].range);
  CHECK(trace[elsewhere].range == 0);
  CHECK(trace.spans.at(backward) == std::pair<std::int64_t, std::int64_t>(1200, 1320));
  CHECK(trace.spans.at(step) == std::pair<std::int64_t, std::int64_t>(1010, 1460));
}

TEST_CASE("an owner that work names holds if it is sure, or if there is no launch") {
  Trace trace(false);
  const auto open = trace.slice(Role::range, 0, 100, 1);
  const auto named = trace.slice(Role::range, 200, 300, 2);
  const auto op = trace.slice(Role::op, 210, 220, 3);
  trace.slice(Role::launch, 10, 20, 7);
  const auto unsure = trace.work(500, 7, 2);
  const auto sure = trace.work(510, 7, 2, true);
  const auto unknown = trace.work(520, 7, 99, true);
  const auto unlaunched = trace.work(530, 0, 3);
  trace.link();
  CHECK(trace[unsure].range == trace[open].range);
  CHECK(trace[sure].range == trace[named].range);
  CHECK(trace[unknown].range == trace[open].range);
  CHECK(trace[unlaunched].op == trace[op].op);
  CHECK(trace[unlaunched].range == trace[named].range);
}

}  // namespace
}  // namespace tracebay::linking
