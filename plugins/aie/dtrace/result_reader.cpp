#include "dtrace/result_reader.hpp"

#include <array>
#include <ctime>

#include "dtrace/json.hpp"
#include "dtrace/text.hpp"

namespace tracebay::aie {
namespace {

bool is_filler(std::uint64_t value) { return value == 0xfbadcafe || value == 0xfbadcafefbadcafe; }

Probe to_probe(const Json& object) {
  Probe probe;
  for (const Json& variable : object.children) {
    std::vector<std::uint64_t> values;
    const auto add = [&](const Json& value) {
      if (value.type == Json::Type::number && !is_filler(value.number)) {
        values.push_back(value.number);
      }
    };
    add(variable);
    std::ranges::for_each(variable.children, add);
    if (!values.empty()) {
      probe[variable.key] = std::move(values);
    }
  }
  return probe;
}

Result to_result(const Json& object) {
  if (object.type != Json::Type::object && object.type != Json::Type::null) {
    throw BadInput("a result is not a JSON object");
  }
  Result result;
  for (const Json& member : object.children) {
    if (Probe probe = to_probe(member); !probe.empty()) {
      result[member.key] = std::move(probe);
    }
  }
  return result;
}

}  // namespace

std::optional<ResultName> read_result_name(std::string_view stem) {
  const auto slot = consume(stem, "dtrace_dump_ctx_") ? consume_number(stem) : std::nullopt;
  const auto run = consume(stem, "_run_") ? consume_number(stem) : std::nullopt;
  constexpr std::string_view pattern = "YYYY-MM-DD_HH-MM-SS-uuuuuu";
  if (!slot || !consume(stem, "_") || stem.size() != pattern.size()) {
    return std::nullopt;
  }
  return ResultName{std::string(stem), run, *slot};
}

std::string wall_time_text(std::uint64_t unix_ns) {
  const auto seconds = static_cast<std::time_t>(unix_ns / 1'000'000'000);
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  const std::size_t length = std::strftime(text.data(), text.size(), "%Y-%m-%d_%H-%M-%S-", &local);
  const std::string microseconds = std::to_string(1'000'000 + (unix_ns / 1000 % 1'000'000));
  return std::string(text.data(), length) + microseconds.substr(1);
}

Result read_result(std::string_view text) { return to_result(read_json(text)); }

void read_coalesced_results(std::string_view text,
                            const std::function<void(const ResultName&, Result&&)>& take) {
  read_json_pieces(text, 1, [&](Json&& member) {
    if (const auto name = read_result_name(member.key)) {
      take(*name, to_result(member));
    }
  });
}

std::optional<std::uint64_t> begin_value(const Result& result, std::string_view variable) {
  // "begin", or "begin:uc<number>" for any of the microcontrollers.
  for (auto probe = result.lower_bound("begin");
       probe != result.end() && probe->first.starts_with("begin"); ++probe) {
    if (const auto found = probe->second.find(variable); found != probe->second.end()) {
      return found->second.front();
    }
  }
  return std::nullopt;
}

void merge(Result& earlier, Result&& later) {
  for (auto& [name, probe] : later) {
    earlier[name].merge(probe);
  }
}

}  // namespace tracebay::aie
