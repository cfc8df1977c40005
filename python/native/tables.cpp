// The tables of a trace for Python, as capsules of Arrow streams. It uses only CPython's stable
// ABI. python/tracebay/_tables/job.py is its one caller.
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tracebay/sdk/python.hpp>
#include <vector>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "core/trace/tables/streams.hpp"
#include "core/trace/timeline/json_text.hpp"

namespace tracebay::tables {
namespace {

using sdk::PyObject;
using sdk::python_symbol;

constexpr const char* capsule_name = "arrow_array_stream";

std::string shown_as_json(std::string_view text) { return timeline::json_string(printable(text)); }

std::string json_array(const auto& items, auto text_of) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) {
    texts.push_back(shown_as_json(std::invoke(text_of, item)));
  }
  return concat("[", join(texts, ","), "]");
}

std::string describe_job(const Job& job) {
  return concat(R"({"tables":)", json_array(table_names, std::identity()),       //
                R"(,"shards":)", json_array(job.shards(), &Shard::label),        //
                R"(,"warnings":)", json_array(job.warnings(), std::identity()),  //
                R"(,"clocks":)", shown_as_json(job.describe_clocks()), "}");
}

std::string describe_failure(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const bool is_misuse = error != nullptr && error->status() == TRACEBAY_INVALID_ARGUMENT;
  return concat(R"({"error":)", shown_as_json(failure.what()), R"(,"is_misuse":)",
                is_misuse ? "true" : "false", "}");
}

// A consumer that took the stream has cleared its `release`.
void free_capsule(PyObject* capsule) {
  auto* stream = static_cast<ArrowArrayStream*>(
      python_symbol<void*(PyObject*, const char*)>("PyCapsule_GetPointer")(capsule, capsule_name));
  if (stream->release != nullptr) {
    stream->release(stream);
  }
  delete stream;
}

PyObject* capsule_of(const ArrowArrayStream& stream) {
  return python_symbol<PyObject*(void*, const char*, void (*)(PyObject*))>("PyCapsule_New")(
      new ArrowArrayStream(stream), capsule_name, free_capsule);
}

std::optional<std::string> if_given(const char* text) {
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

// Making a stream reads nothing, so it can lack only memory.
PyObject* no_memory() { return python_symbol<PyObject*()>("PyErr_NoMemory")(); }

}  // namespace

struct Opened {
  std::shared_ptr<Job> job;
  std::string description;  // JSON.
};

extern "C" {

// Its description says whether it failed. Null without memory.
[[gnu::visibility("default")]] Opened* tracebay_tables_open(const char* const* paths,
                                                            std::size_t count, const char* from,
                                                            const char* to, const char* steps,
                                                            bool own_clocks) try {
  auto opened = std::make_unique<Opened>();
  try {
    const import::InputOptions options{
        .part = timeline::parse_selection(if_given(from), if_given(to), if_given(steps)),
        .clocks = own_clocks ? import::Clocks::own : import::Clocks::shifted};
    opened->job = std::make_shared<Job>(std::vector<std::string>(paths, paths + count), options);
    opened->description = describe_job(*opened->job);
  } catch (const std::exception& failure) {
    opened->description = describe_failure(failure);
  }
  return opened.release();
} catch (const std::exception&) {
  return nullptr;
}

[[gnu::visibility("default")]] const char* tracebay_tables_describe(const Opened* opened) {
  return opened->description.c_str();
}

// Its streams live on.
[[gnu::visibility("default")]] void tracebay_tables_close(Opened* opened) { delete opened; }

// These two need the GIL, and take indices into the description's lists.

[[gnu::visibility("default")]] PyObject* tracebay_tables_stream(const Opened* opened,
                                                                std::size_t table) try {
  return capsule_of(stream_table(opened->job, static_cast<Table>(table)));
} catch (const std::exception&) {
  return no_memory();
}

// A list with a capsule for each table.
[[gnu::visibility("default")]] PyObject* tracebay_tables_stream_shard(const Opened* opened,
                                                                      std::size_t shard) try {
  const auto streams = stream_shard(opened->job, shard);
  const std::string format = concat("[", std::string(table_count, 'N'), "]");
  return std::apply(
      [&](const auto&... stream) {
        return python_symbol<PyObject*(const char*, ...)>("Py_BuildValue")(format.c_str(),
                                                                           capsule_of(stream)...);
      },
      streams);
} catch (const std::exception&) {
  return no_memory();
}

}  // extern "C"

}  // namespace tracebay::tables
