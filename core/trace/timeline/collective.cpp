#include "core/trace/timeline/collective.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/support/text.hpp"
#include "core/trace/timeline/argument_keys.hpp"

namespace tracebay::timeline {
namespace {

constexpr std::array<std::string_view, 11> operation_names{
    "all_reduce", "all_gather", "reduce_scatter", "barrier",      "all_to_all", "broadcast",
    "reduce",     "gather",     "scatter",        "send_receive", "other"};

// In the letters of a name, in lower case. The first that occurs holds.
constexpr auto operation_words = std::to_array<std::pair<std::string_view, Operation>>({
    {"allreduce", Operation::all_reduce},
    {"crossdevicereduce", Operation::all_reduce},
    {"quickreduce", Operation::all_reduce},
    {"allgather", Operation::all_gather},
    {"reducescatter", Operation::reduce_scatter},
    {"barrier", Operation::barrier},
    {"alltoall", Operation::all_to_all},
    {"broadcast", Operation::broadcast},
    {"send", Operation::send_receive},
    {"recv", Operation::send_receive},
    {"reduce", Operation::reduce},
    {"gather", Operation::gather},
    {"scatter", Operation::scatter},
});

// PyTorch names a type as C++ does for an operator's input, and by its enumerator for a collective.
constexpr auto element_sizes = std::to_array<std::pair<std::string_view, int>>({
    {"double", 8},
    {"long int", 8},
    {"long", 8},
    {"float", 4},
    {"int", 4},
    {"half", 2},
    {"bfloat16", 2},
    {"short int", 2},
    {"short", 2},
    {"float8_e4m3fn", 1},
    {"float8_e4m3fnuz", 1},
    {"float8_e5m2", 1},
    {"float8_e5m2fnuz", 1},
    {"signed char", 1},
    {"unsigned char", 1},
    {"char", 1},
    {"byte", 1},
    {"bool", 1},
});

// PyTorch's.
constexpr std::string_view operation_key = "Collective name";
constexpr std::string_view group_name_key = "Process Group Name";
constexpr std::string_view group_ranks_key = "Process Group Ranks";
constexpr std::string_view group_size_key = "Group size";
constexpr std::string_view place_in_group_key = "Seq";
constexpr std::string_view elements_in_key = "In msg nelems";
constexpr std::string_view elements_out_key = "Out msg nelems";
constexpr std::string_view element_type_key = "dtype";
// Those of NCCL's own ranges.
constexpr std::string_view communicator_id_key = "NCCL communicator ID";
constexpr std::string_view message_size_key = "Message size [bytes]";

constexpr std::array collective_keys{
    operation_key,   group_name_key,   group_ranks_key,  group_size_key,      place_in_group_key,
    elements_in_key, elements_out_key, element_type_key, communicator_id_key, message_size_key};

bool holds_text(const Arg& arg) { return arg.type == Type::text || arg.type == Type::json; }

std::string_view text_under(const Event& event, std::string_view key) {
  const Arg* arg = event.find(key);
  return arg != nullptr && holds_text(*arg) ? arg->text() : "";
}

std::optional<std::int64_t> count_under(const Event& event, std::string_view key) {
  const Arg* arg = event.find(key);
  if (arg == nullptr || arg->type == Type::real) {
    return std::nullopt;
  }
  const auto count = holds_text(*arg) ? whole_number<std::int64_t>(arg->text()) : arg->value.i;
  return count >= 0 ? count : std::nullopt;
}

// A capture keeps as a number what Kineto writes as text.
std::string id_under(const Event& event, std::string_view key) {
  const Arg* arg = event.find(key);
  return arg == nullptr     ? ""
         : holds_text(*arg) ? std::string(arg->text())
                            : std::to_string(arg->value.u);
}

// The text of the first entry of an array that may be nested, up to one of `ends`.
std::string_view first_entry(std::string_view array, std::string_view ends) {
  array.remove_prefix(std::min(array.find_first_not_of("[\" "), array.size()));
  return array.substr(0, array.find_first_of(ends));
}

std::optional<std::int64_t> times(std::optional<std::int64_t> a, std::optional<std::int64_t> b) {
  std::int64_t product = 0;
  return a >= 0 && b >= 0 && !__builtin_mul_overflow(*a, *b, &product) ? std::optional(product)
                                                                       : std::nullopt;
}

std::optional<std::int64_t> bytes_of_first_input(const Event& event) {
  std::optional<std::int64_t> bytes = element_size(first_entry(text_under(event, types_key), "\""));
  for (const std::string& size : split(first_entry(text_under(event, shapes_key), "]"), ',')) {
    bytes = times(bytes, whole_number<std::int64_t>(size));
  }
  return bytes;
}

// Groups that were split from one may share a name, but not their first rank.
std::string communicator_of(const Event& event) {
  const std::string name = id_under(event, group_name_key);
  const std::string_view first = first_entry(text_under(event, group_ranks_key), ",]");
  return name.empty()                    ? id_under(event, communicator_id_key)
         : first.empty() || first == "0" ? name
                                         : concat(name, " from rank ", first);
}

}  // namespace

std::string_view operation_name(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

Operation operation_in(std::string_view name) {
  std::string letters(name.substr(0, name.find_first_of("<(", name.find("::") + 1)));
  std::ranges::transform(letters, letters.begin(),
                         [](char letter) { return letter | ('a' ^ 'A'); });
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  for (const auto& [word, operation] : operation_words) {
    if (letters.find(word) != std::string::npos) {
      return operation;
    }
  }
  return Operation::other;
}

bool is_host_collective(const Event& event) {
  const std::string_view name = event.name.text();
  return (name.starts_with("gloo:") || name.starts_with("mpi:")) &&
         (event.is_range() || event.is_operator());
}

bool describes_collective(const Event& event) {
  const std::string_view name = event.name.text();
  return (name.starts_with("nccl") || name == "record_param_comms") &&
         (event.is_range() || event.is_operator());
}

CollectiveArgs collective_args(const Event& event) {
  CollectiveArgs args{.operation = operation_in(text_under(event, operation_key)),
                      .communicator = communicator_of(event),
                      .sequence = count_under(event, place_in_group_key),
                      .bytes = times(std::max(count_under(event, elements_in_key),
                                              count_under(event, elements_out_key)),
                                     element_size(text_under(event, element_type_key))),
                      .group_size = count_under(event, group_size_key)};
  if (args.operation == Operation::other) {
    args.operation = operation_in(event.name.text());
  }
  if (!args.bytes) {
    // A library counts what one rank adds or gets. PyTorch's ranges have the input.
    args.bytes = std::max(count_under(event, message_size_key), count_under(event, "bytes"));
    args.bytes_are_a_share = args.operation == Operation::all_gather ||
                             (args.bytes && (args.operation == Operation::reduce_scatter ||
                                             args.operation == Operation::all_to_all));
    args.bytes = args.bytes ? args.bytes : bytes_of_first_input(event);
  }
  return args;
}

bool is_collective_key(std::string_view key) {
  return std::ranges::find(collective_keys, key) != collective_keys.end();
}

std::optional<int> element_size(std::string_view type) {
  constexpr std::string_view library = "c10::";
  const std::string name =
      trimmed_lower(type.substr(type.starts_with(library) ? library.size() : 0));
  for (const auto& [known, size] : element_sizes) {
    if (name == known) {
      return size;
    }
  }
  return std::nullopt;
}

}  // namespace tracebay::timeline
