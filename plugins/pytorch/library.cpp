#include "library.hpp"

#include <algorithm>
#include <string_view>
#include <variant>

namespace tracebay::pytorch {
namespace {

// Members of a record, from its sequence number.
constexpr std::size_t to_inputs = 8;
constexpr std::size_t to_forward_thread = 104;
constexpr std::size_t to_debug_handle = 128;

constexpr std::size_t inline_dimensions = 5;

template <typename Member>
Member member_at(const void* object, std::size_t offset) {
  return *reinterpret_cast<const Member*>(static_cast<const char*>(object) + offset);
}

void assume(bool holds, const std::string& assumption) {
  if (!holds) {
    throw sdk::Error(TRACEBAY_UNAVAILABLE,
                     "this PyTorch differs from the releases that are known: " + assumption);
  }
}

template <typename Function>
void find(const sdk::VendorLibrary& library, Function*& function, const char* symbol) {
  function = library.find<Function>(symbol);
}

template <typename Function>
void need(const sdk::VendorLibrary& library, Function*& function, const char* symbol) {
  find(library, function, symbol);
  assume(function != nullptr, std::string("it lacks ") + symbol);
}

// A record of our own, which has started.
class Probe {
public:
  static constexpr const char* name = "tracebay";
  static constexpr std::int64_t sequence_number = 0x7472'6163'6562'6179;

  Probe(const sdk::VendorLibrary& library, std::uint8_t scope) {
    void (*construct)(void*, std::uint8_t) = nullptr;
    void (*start)(void*, std::variant<std::string_view, const void*>, std::int64_t) = nullptr;
    void (*older_start)(void*, const char*, std::int64_t) = nullptr;
    need(library, construct, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE");
    need(library, destroy_, "_ZN2at14RecordFunctionD1Ev");
    find(library, older_start, "_ZN2at14RecordFunction6beforeEPKcl");
    if (older_start == nullptr) {
      need(library, start,
           "_ZN2at14RecordFunction6beforeESt7variantIJSt17basic_string_viewIcSt11char_traitsIcEE"
           "St17reference_wrapperIKN3c1014FunctionSchemaEEEEl");
    }
    construct(words.data(), scope);
    start != nullptr ? start(words.data(), std::string_view(name), sequence_number)
                     : older_start(words.data(), name, sequence_number);
  }
  ~Probe() { destroy_(words.data()); }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;

  [[nodiscard]] const Record& record() const {
    return *reinterpret_cast<const Record*>(words.data());
  }

  alignas(16) std::array<std::int64_t, 512> words{};  // Ten times what it takes.

private:
  void (*destroy_)(void*) = nullptr;
};

constinit thread_local int probes_seen = 0;

}  // namespace

Library::Library(const sdk::VendorLibrary& library) {
  need(library, add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
  need(library, remove_callback, "_ZN2at14removeCallbackEm");
  need(library, name, "_ZNK2at14RecordFunction4nameEv");
  need(library, scalar_type, "aoti_torch_get_dtype");
  need(library, is_tensor_list, "_ZNK3c106IValue12isTensorListEv");
  need(library, is_int_list, "_ZNK3c106IValue9isIntListEv");
  need(library, is_bool_list, "_ZNK3c106IValue10isBoolListEv");
  need(library, undefined_, "_ZN3c1019UndefinedTensorImpl10_singletonE");
  find(library, collective_,
       "_ZN5torch8profiler4impl12saveNcclMetaB5cxx11ERKN2at14RecordFunctionERKNS1_"
       "18SaveNcclMetaConfigE");
  find(library, older_collective_,
       "_ZN5torch8profiler4impl12saveNcclMetaB5cxx11ERKN2at14RecordFunctionEb");
  examine_records(library);
  examine_tensors(library);
}

void Library::examine_records(const sdk::VendorLibrary& library) {
  {
    const Probe probe(library, 0);
    const auto* number = std::ranges::find(probe.words, Probe::sequence_number);
    assume(number < probe.words.data() + (probe.words.size() / 2) &&
               std::string_view(name(probe.record())) == Probe::name,
           "a record lacks its sequence number or its name");
    sequence_at_ = static_cast<std::size_t>(number - probe.words.data()) * sizeof *number;
    assume(inputs(probe.record()).empty() && forward_thread(probe.record()) == 0 &&
               member_at<std::int64_t>(number, to_debug_handle) == -1,
           "a record's members have moved");
  }

  Callback counting{.start = [](const Record&) {
    ++probes_seen;
    return std::unique_ptr<ObserverContext>();
  }};
  counting.scopes[Callback::user_scope] = true;
  probes_seen = 0;
  const std::uint64_t handle = add_callback(counting);
  for (const std::size_t scope : {Callback::user_scope, Callback::user_scope, std::size_t{0}}) {
    const Probe probe(library, static_cast<std::uint8_t>(scope));
  }
  remove_callback(handle);
  assume(probes_seen == 2, "a callback is not called for the scopes that it names");
}

void Library::examine_tensors(const sdk::VendorLibrary& library) {
  std::int32_t (*make)(std::int64_t, const std::int64_t*, const std::int64_t*, std::int32_t,
                       std::int32_t, std::int32_t, const Tensor***) = nullptr;
  std::int32_t (*destroy)(const Tensor**) = nullptr;
  need(library, make, "aoti_torch_empty_strided");
  need(library, destroy, "aoti_torch_delete_tensor_object");

  // Their number, and the sizes. The zero keeps it from allocating.
  constexpr std::array<std::int64_t, 4> shape{3, 11, 0, 13};
  constexpr std::array<std::int64_t, 3> strides{1, 1, 1};
  const Tensor** handle = nullptr;
  assume(make(shape[0], &shape[1], strides.data(), 0, 0, 0, &handle) == 0,
         "no tensor could be made");
  constexpr std::size_t searched_words = 16;  // Well within the object.
  const std::span words(reinterpret_cast<const std::int64_t*>(*handle), searched_words);
  const auto found = std::ranges::search(words, shape);
  sizes_at_ = static_cast<std::size_t>(found.begin() - words.begin()) * sizeof words[0];
  destroy(handle);
  assume(!found.empty(), "a tensor's sizes have moved");
}

std::int64_t Library::sequence_number(const Record& record) const {
  return member_at<std::int64_t>(&record, sequence_at_);
}

std::uint64_t Library::forward_thread(const Record& record) const {
  return member_at<std::uint64_t>(&record, sequence_at_ + to_forward_thread);
}

std::span<const Value> Library::inputs(const Record& record) const {
  return {member_at<const Value*>(&record, sequence_at_ + to_inputs),
          member_at<std::size_t>(&record, sequence_at_ + to_inputs + 8)};
}

std::span<const std::int64_t> Library::sizes(const Value& tensor) const {
  const auto* words =
      reinterpret_cast<const std::int64_t*>(static_cast<const char*>(tensor.payload) + sizes_at_);
  const auto count = static_cast<std::size_t>(words[0]);
  if (count == 1 && words[1] == 0) {
    return {};  // What a tensor starts with, and keeps if its sizes are elsewhere.
  }
  return {count <= inline_dimensions ? words + 1 : member_at<const std::int64_t*>(words, 8), count};
}

// A vector, after the list's table of virtual functions and its counts of references.
std::span<const Value> Library::elements(const Value& list) {
  return {member_at<const Value*>(list.payload, 16), member_at<const Value*>(list.payload, 24)};
}

Library::Texts Library::describe_collective(const Record& record) const {
  return collective_ != nullptr         ? collective_(record, {})
         : older_collective_ != nullptr ? older_collective_(record, true)
                                        : Texts();
}

}  // namespace tracebay::pytorch
