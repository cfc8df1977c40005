// PyTorch's library in the process. It has no stable interface for this, so functions are found by
// their mangled names, and private members by making objects with known values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tracebay/sdk/vendor_library.hpp>
#include <unordered_map>

namespace tracebay::pytorch {

inline constexpr const char* library_name = "libtorch_cpu.so";

struct Record;  // at::RecordFunction
struct Tensor;  // c10::TensorImpl

// at::ObserverContext. PyTorch holds it from a record's start to its end, and then deletes it.
struct ObserverContext {
  virtual ~ObserverContext() = default;
};

// at::RecordFunctionCallback
struct Callback {
  static constexpr std::size_t user_scope = 7;

  std::unique_ptr<ObserverContext> (*start)(const Record&);
  void (*end)(const Record&, ObserverContext*);
  double probability = 1;
  std::array<bool, 10> scopes{};
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
};

// c10::IValue
struct Value {
  static constexpr std::uint32_t tensor = 1;
  static constexpr std::uint32_t first_number = 3;
  static constexpr std::uint32_t integer = 5;
  static constexpr std::uint32_t last_number = integer;

  const void* payload;
  std::uint32_t tag;
};

class Library {
public:
  using Texts = std::unordered_map<std::string, std::string>;

  // Throws "unavailable", with the assumption that failed.
  explicit Library(const sdk::VendorLibrary& library);

  [[nodiscard]] std::int64_t sequence_number(const Record& record) const;
  [[nodiscard]] std::uint64_t forward_thread(const Record& record) const;
  // Only in a start callback that asked for them.
  [[nodiscard]] std::span<const Value> inputs(const Record& record) const;

  [[nodiscard]] bool is_defined(const Value& tensor) const { return tensor.payload != undefined_; }
  // Empty for a tensor that has no plain sizes, such as a nested or a symbolic one. PyTorch's own
  // getter would print a backtrace for those, or call into Python.
  [[nodiscard]] std::span<const std::int64_t> sizes(const Value& tensor) const;
  [[nodiscard]] static std::span<const Value> elements(const Value& list);

  // Empty in builds with the old C++ string ABI.
  [[nodiscard]] Texts describe_collective(const Record& record) const;

  std::uint64_t (*add_callback)(Callback) = nullptr;
  void (*remove_callback)(std::uint64_t) = nullptr;
  const char* (*name)(const Record&) = nullptr;
  std::int32_t (*scalar_type)(const Value*, std::int32_t*) = nullptr;
  bool (*is_tensor_list)(const Value*) = nullptr;
  bool (*is_int_list)(const Value*) = nullptr;
  bool (*is_bool_list)(const Value*) = nullptr;

private:
  struct CollectiveOptions {
    bool truncate = true;
    bool metadata = true;
    bool inputs = false;
    bool outputs = false;
  };

  void examine_records(const sdk::VendorLibrary& library);
  void examine_tensors(const sdk::VendorLibrary& library);

  std::size_t sequence_at_ = 0;
  std::size_t sizes_at_ = 0;
  const void* undefined_ = nullptr;
  Texts (*collective_)(const Record&, const CollectiveOptions&) = nullptr;
  Texts (*older_collective_)(const Record&, bool) = nullptr;
};

}  // namespace tracebay::pytorch
