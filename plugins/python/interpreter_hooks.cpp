#include "interpreter_hooks.hpp"

#include <array>
#include <string_view>
#include <tracebay/sdk/clock.hpp>
#include <tracebay/sdk/settling.hpp>
#include <utility>

namespace tracebay::python {
namespace {

using sdk::PyObject;

// PyMethodDef, of a function that takes a tuple.
struct Method {
  const char* name;
  PyObject* (*function)(PyObject*, PyObject*);
  int flags = 1;
  const char* help = nullptr;
};

struct Interpreter : sdk::Python {
  PyObject* (*import)(const char*) =
      sdk::python_symbol<PyObject*(const char*)>("PyImport_ImportModule");
  PyObject* (*new_function)(Method*, PyObject*, PyObject*) =
      sdk::python_symbol<PyObject*(Method*, PyObject*, PyObject*)>("PyCFunction_NewEx");
  PyObject* (*build)(const char*,
                     ...) = sdk::python_symbol<PyObject*(const char*, ...)>("Py_BuildValue");
  int (*parse)(PyObject*, const char*,
               ...) = sdk::python_symbol<int(PyObject*, const char*, ...)>("PyArg_ParseTuple");
};

constinit std::atomic<const Interpreter*> interpreter{nullptr};
constinit std::atomic<bool> is_ending{false};
constinit std::atomic<int> frame_readers{0};

constinit thread_local std::uint64_t pause_began = 0;

void emit_pause(const PauseRecorder& pauses, PyObject* facts, std::uint64_t start) {
  const Interpreter& python = *interpreter;
  std::array<tracebay_value, 3> values{};
  for (tracebay_value* value = values.data();
       const char* key : {"generation", "collected", "uncollectable"}) {
    PyObject* number = python.get_item(facts, key);
    value++->i = number != nullptr ? python.as_integer(number) : -1;
  }
  pauses.sink.emit({.schema = pauses.schema,
                    .name = pauses.name,
                    .start = start,
                    .end = sdk::now_ns(CLOCK_MONOTONIC_RAW),
                    .values = values.data()});
}

PyObject* on_collection(PyObject* /*self*/, PyObject* arguments) {
  const Interpreter& python = *interpreter;
  const PauseRecorder* pauses = current_pauses.get();
  const std::uint64_t start = std::exchange(pause_began, 0);
  const char* phase = nullptr;
  PyObject* facts = nullptr;
  if (pauses != nullptr && python.parse(arguments, "sO", &phase, &facts) != 0) {
    if (std::string_view(phase) == "start") {
      pause_began = sdk::now_ns(CLOCK_MONOTONIC_RAW);
    } else if (start >= pauses->started_at) {
      emit_pause(*pauses, facts, start);
    }
  }
  python.clear_error();
  return python.build("");
}

// Next the interpreter frees the frames of daemon threads, which may be launching still.
PyObject* on_interpreter_exit(PyObject* /*self*/, PyObject* /*arguments*/) {
  is_ending = true;
  sdk::poll_for(1'000'000'000, [] { return frame_readers == 0; });
  return interpreter.load()->build("");
}

void pass_function(PyObject* receiver, const char* call, Method& method) {
  const Interpreter& python = *interpreter;
  const auto function =
      python.own(receiver != nullptr ? python.new_function(&method, nullptr, nullptr) : nullptr);
  if (function) {
    const auto result = python.own(python.call_method(receiver, call, "O", function.get()));
  }
  python.clear_error();
}

int install_hooks(void* /*unused*/) {
  static Method collection{"tracebay_gc_pause", on_collection};
  static Method exit{"tracebay_exit", on_interpreter_exit};
  static bool is_installed = false;
  if (!std::exchange(is_installed, true)) {
    const Interpreter& python = *interpreter;
    const auto gc = python.own(python.import("gc"));
    pass_function(python.own(gc ? python.get_attribute(gc.get(), "callbacks") : nullptr).get(),
                  "append", collection);
    pass_function(python.own(python.import("atexit")).get(), "register", exit);
  }
  return 0;
}

}  // namespace

PauseRecorder::PauseRecorder(const sdk::Sink& own_sink)
    : sink(own_sink),
      schema(sink.declare_schema(
          {.category = "python_gc", .clock = TRACEBAY_CLOCK_MONOTONIC_RAW},
          {sdk::field("generation", TRACEBAY_TYPE_INT), sdk::field("collected", TRACEBAY_TYPE_INT),
           sdk::field("uncollectable", TRACEBAY_TYPE_INT)})),
      name(sink.intern("Python GC")),
      started_at(sdk::now_ns(CLOCK_MONOTONIC_RAW)) {}

FramesAlive::FramesAlive() { ++frame_readers; }

FramesAlive::~FramesAlive() { --frame_readers; }

FramesAlive::operator bool() const {
  return !is_ending && interpreter.load()->is_initialized() != 0;
}

void FramesAlive::forget_after_fork() { frame_readers = 0; }

bool find_interpreter() {
  if (interpreter == nullptr) {
    if (const auto python = sdk::Python::find()) {
      const Interpreter found{*python};
      if (found.import != nullptr && found.new_function != nullptr && found.build != nullptr &&
          found.parse != nullptr) {
        interpreter = new Interpreter(found);
      }
    }
  }
  return interpreter != nullptr;
}

void install_hooks_soon() { interpreter.load()->call_soon(install_hooks, nullptr); }

}  // namespace tracebay::python
