#include "core/trace/analysis/status_views.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/analysis/json_view.hpp"
#include "core/trace/analysis/text_table.hpp"

namespace tracebay::analysis {
namespace {

using State = timeline::ProcessStatus::State;
using timeline::OpenSpan;

std::string state_name(State state) {
  constexpr std::array names{"recording", "paused", "not answering", "ended", "died"};
  return names.at(static_cast<std::size_t>(state));
}

std::string open_text(const Screen& screen, const JudgedProcess& process) {
  constexpr auto left = TextTable::left;
  TextTable table({{"Where", left}, {"For"}, {"Open", left}});
  for (const timeline::ThreadStatus& thread : process.threads) {
    std::string where = concat("thread ", std::to_string(thread.tid), " ", thread.name);
    std::string indent;
    const auto add = [&](const OpenSpan& span) {
      table.add({std::exchange(where, ""), time_text(span.age), indent + span.name});
      indent += "  ";
    };
    std::ranges::for_each(thread.ranges, add);
    if (thread.call) {
      add(*thread.call);
    }
  }
  for (const timeline::StreamStatus& stream : process.streams) {
    table.add({stream.name, time_text(stream.work.age), stream.work.name});
  }
  return process.threads.empty() && process.streams.empty() ? "" : table.text(screen);
}

std::string process_text(const Screen& screen, const JudgedProcess& judged) {
  const timeline::Process& process = judged.process;
  std::string line = timeline::owner(process) + " (" + process.program;
  if (process.rank) {
    line += ", pid " + std::to_string(process.host_pid);
  }
  line += concat(" on ", process.host, "): ", state_name(judged.state));
  if (judged.step) {
    line += ", step " + std::to_string(*judged.step);
  }
  if (judged.dropped != 0) {
    line += ", " + std::to_string(judged.dropped) + " records dropped";
  }
  if (judged.unseen_threads != 0) {
    line += ", " + std::to_string(judged.unseen_threads) + " more threads not shown";
  }
  return screen.styled(Style::title, screen.line(line)) + open_text(screen, judged);
}

void write_span(const OpenSpan& span, JsonOutput& out) {
  out.member("name", span.name);
  out.member("age_ns", span.age);
}

void write_process(const JudgedProcess& judged, JsonOutput& out) {
  out.member("rank", judged.process.rank);
  out.member("host", judged.process.host);
  out.member("pid", judged.process.host_pid);
  out.member("program", judged.process.program);
  out.member("state", state_name(judged.state));
  out.member("step", judged.step);
  out.member("stuck", judged.is_culprit);
  out.member("waiting", judged.waits());
  out.member("dropped", judged.dropped);
  out.member("unseen_threads", std::uint64_t{judged.unseen_threads});
  out.key("threads").objects(judged.threads, [&](const timeline::ThreadStatus& thread) {
    out.member("tid", std::uint64_t{thread.tid});
    out.member("name", thread.name);
    out.key("ranges").objects(thread.ranges, [&](const OpenSpan& span) { write_span(span, out); });
    out.key("call");
    thread.call ? out.object([&] { write_span(*thread.call, out); }) : out.value(std::monostate());
  });
  out.key("streams").objects(judged.streams, [&](const timeline::StreamStatus& stream) {
    out.member("on", stream.name);
    write_span(stream.work, out);
  });
}

std::string label(const char* key, const std::string& value) {
  std::string text = concat(key, "=\"");
  for (const char byte : printable(value)) {
    text += byte == '\\' || byte == '"' ? "\\" : "";
    text += byte;
  }
  return text + '"';
}

std::string labels_of(const timeline::Process& process) {
  std::vector<std::string> labels{label("host", process.host),
                                  label("pid", std::to_string(process.host_pid)),
                                  label("program", process.program)};
  if (process.rank) {
    labels.push_back(label("rank", std::to_string(*process.rank)));
  }
  return concat("{", join(labels, ","), "}");
}

struct StatusMetric {
  const char* name;
  const char* type;
  const char* help;
  std::string (*value)(const JudgedProcess&);  // Empty if it has none.
};

std::string flag(bool value) { return value ? "1" : "0"; }
std::string seconds(std::int64_t age) { return std::to_string(static_cast<double>(age) / 1e9); }

std::string oldest_work(const JudgedProcess& process) {
  std::int64_t age = 0;
  for (const timeline::StreamStatus& stream : process.streams) {
    age = std::max(age, stream.work.age);
  }
  return seconds(age);
}

std::string oldest_call(const JudgedProcess& process) {
  std::int64_t age = 0;
  for (const timeline::ThreadStatus& thread : process.threads) {
    age = std::max(age, thread.call ? thread.call->age : 0);
  }
  return seconds(age);
}

constexpr auto metrics = std::to_array<StatusMetric>({
    {"tracebay_up", "gauge", "Whether the process answers.",
     [](const JudgedProcess& each) { return flag(each.state < State::silent); }},
    {"tracebay_recording", "gauge", "Whether it records.",
     [](const JudgedProcess& each) { return flag(each.state == State::recording); }},
    {"tracebay_stuck", "gauge", "Whether it is stuck, or others wait for it.",
     [](const JudgedProcess& each) { return flag(each.is_culprit); }},
    {"tracebay_waiting", "gauge", "Whether it has long waited in a collective.",
     [](const JudgedProcess& each) { return flag(each.waits()); }},
    {"tracebay_step", "gauge", "The number of its present step.",
     [](const JudgedProcess& each) { return each.step ? std::to_string(*each.step) : ""; }},
    {"tracebay_oldest_work_seconds", "gauge", "How long a stream has finished nothing of its work.",
     oldest_work},
    {"tracebay_oldest_call_seconds", "gauge", "How long a thread has been in a vendor's call.",
     oldest_call},
    {"tracebay_dropped_records_total", "counter", "Records that it could not keep.",
     [](const JudgedProcess& each) { return std::to_string(each.dropped); }},
});

}  // namespace

std::string status_as_text(const Screen& screen, const Verdict& verdict) {
  std::string text;
  for (const JudgedProcess& process : verdict.processes) {
    text += process_text(screen, process);
  }
  text += "\n";
  for (const std::string& sentence : verdict.sentences) {
    text += screen.styled(Style::bad, screen.line(sentence));
  }
  if (!verdict.sentences.empty()) {
    return text;
  }
  const auto any_is = [&](State state) {
    return std::ranges::count(verdict.processes, state, &JudgedProcess::state) != 0;
  };
  return text + (any_is(State::paused)      ? "What a paused process does is not known.\n"
                 : any_is(State::recording) ? "Nothing is stuck.\n"
                                            : "No process is running.\n");
}

std::string status_as_json(const Verdict& verdict) {
  JsonOutput out;
  out.object([&] {
    out.key("verdict").array([&] {
      for (const std::string& sentence : verdict.sentences) {
        out.value(sentence);
      }
    });
    out.key("processes").objects(verdict.processes, [&](const JudgedProcess& process) {
      write_process(process, out);
    });
  });
  return printable_json(out.text()) + "\n";
}

std::string status_as_prometheus(const Verdict& verdict) {
  // After exec or a restart, two captures can have the same labels. The latest holds.
  std::map<std::string, const JudgedProcess*> series;
  for (const JudgedProcess& process : verdict.processes) {
    const JudgedProcess*& known = series[labels_of(process.process)];
    known = known == nullptr || process.last_seen > known->last_seen ? &process : known;
  }
  std::string text;
  for (const StatusMetric& metric : metrics) {
    text += concat("# HELP ", metric.name, " ", metric.help, "\n# TYPE ", metric.name, " ",
                   metric.type, "\n");
    for (const auto& [labels, process] : series) {
      if (const std::string value = metric.value(*process); !value.empty()) {
        text += concat(metric.name, labels, " ", value, "\n");
      }
    }
  }
  return text;
}

}  // namespace tracebay::analysis
