// Opens and closes tracebay.range without ctypes, which takes a microsecond for a call. It uses
// only CPython's stable ABI, and none of its headers, so one file serves every Python.
#include <tracebay/tracebay.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <tracebay/sdk/guard.hpp>
#include <tracebay/sdk/python.hpp>
#include <vector>

namespace tracebay::python_ranges {
namespace {

using sdk::PyObject;
using Size = std::ptrdiff_t;

// What the functions give, besides a negative status.
constexpr long done = 0;
constexpr long left_to_python = 1;

template <typename Type>
struct Symbol {
  Symbol(const char* name) : address(sdk::python_symbol<Type>(name)) {}  // NOLINT(*-explicit-*)
  Type* address;
};

struct Interpreter {
  Symbol<const char*(PyObject*, Size*)> as_utf8 = "PyUnicode_AsUTF8AndSize";
  Symbol<long long(PyObject*, int*)> as_integer = "PyLong_AsLongLongAndOverflow";
  Symbol<double(PyObject*)> as_double = "PyFloat_AsDouble";
  Symbol<PyObject*(long)> from_integer = "PyLong_FromLong";
  Symbol<int(PyObject*, Size*, PyObject**, PyObject**)> next_item = "PyDict_Next";
  Symbol<PyObject*(PyObject*)> type_of = "PyObject_Type";
  Symbol<void(PyObject*)> release = "Py_DecRef";
  Symbol<void()> clear_error = "PyErr_Clear";
  Symbol<PyObject*(void*, PyObject*, PyObject*)> new_function = "PyCFunction_NewEx";
  Symbol<PyObject*(const char*, ...)> build = "Py_BuildValue";
  Symbol<PyObject> bool_type = "PyBool_Type";
  Symbol<PyObject> int_type = "PyLong_Type";
  Symbol<PyObject> float_type = "PyFloat_Type";
  Symbol<PyObject> str_type = "PyUnicode_Type";
};

const Interpreter* python = nullptr;
decltype(tracebay_range_open)* open_range = nullptr;
decltype(tracebay_range_close)* close_range = nullptr;
const std::uint32_t* recording = nullptr;

// By thread, so that one object can be shared and nested.
struct Entered {
  const PyObject* object;
  tracebay_range range;
};
thread_local std::vector<Entered> entered;

// Null if it holds a NUL or a lone surrogate, which Python spells out.
const char* plain_text(PyObject* text) {
  Size size = 0;
  const char* bytes = python->as_utf8.address(text, &size);
  if (bytes == nullptr) {
    python->clear_error.address();
  }
  return bytes != nullptr && std::strlen(bytes) == static_cast<std::size_t>(size) ? bytes : nullptr;
}

bool convert(PyObject* key, PyObject* value, tracebay_arg& arg) {
  PyObject* type = python->type_of.address(value);
  python->release.address(type);  // The value holds it.
  int overflow = 0;
  if (type == python->int_type.address || type == python->bool_type.address) {
    arg.type = type == python->int_type.address ? TRACEBAY_TYPE_INT : TRACEBAY_TYPE_BOOL;
    arg.value.i = python->as_integer.address(value, &overflow);
  } else if (type == python->float_type.address) {
    arg.type = TRACEBAY_TYPE_DOUBLE;
    arg.value.d = python->as_double.address(value);
  } else {
    arg.type = TRACEBAY_TYPE_STRING;
    arg.value.text = type == python->str_type.address ? plain_text(value) : nullptr;
    overflow = arg.value.text == nullptr ? 1 : 0;
  }
  arg.key = plain_text(key);
  arg.reserved = 0;
  return overflow == 0 && arg.key != nullptr;
}

long open_plainly(PyObject* name, PyObject* values, tracebay_range& range) {
  std::array<tracebay_arg, 16> args;
  std::size_t count = 0;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Size at = 0; python->next_item.address(values, &at, &key, &value) != 0; ++count) {
    if (count == args.size() || !convert(key, value, args[count])) {
      return left_to_python;
    }
  }
  const char* text = plain_text(name);
  return text != nullptr ? open_range(text, args.data(), count, &range) : left_to_python;
}

void remember(const PyObject* object, tracebay_range range) {
  sdk::guard(nullptr, [&] { entered.push_back({object, range}); });
}

// enter(object, name, arguments)
PyObject* enter(PyObject* /*self*/, PyObject* const* given, Size /*count*/) {
  tracebay_range range = 0;
  const bool is_recording = __atomic_load_n(recording, __ATOMIC_RELAXED) != 0;
  const long outcome = is_recording ? open_plainly(given[1], given[2], range) : done;
  if (outcome != left_to_python) {
    remember(given[0], range);
  }
  return python->from_integer.address(outcome);
}

// adopt(object, range), for one that Python has opened.
PyObject* adopt(PyObject* /*self*/, PyObject* const* given, Size /*count*/) {
  int overflow = 0;
  remember(given[0], static_cast<tracebay_range>(python->as_integer.address(given[1], &overflow)));
  return python->from_integer.address(done);
}

// leave(object)
PyObject* leave(PyObject* /*self*/, PyObject* const* given, Size /*count*/) {
  std::vector<Entered>& own = entered;
  const auto found = std::ranges::find(own.rbegin(), own.rend(), given[0], &Entered::object);
  if (found == own.rend()) {
    return python->from_integer.address(left_to_python);
  }
  const tracebay_range range = found->range;
  own.erase(found.base() - 1);
  return python->from_integer.address(range != 0 ? close_range(range) : done);
}

// PyMethodDef, with METH_FASTCALL.
struct Method {
  const char* name;
  PyObject* (*function)(PyObject*, PyObject* const*, Size);
  int flags = 0x80;
  const char* help = nullptr;
};

constinit std::array<Method, 3> methods{{{"enter", enter}, {"adopt", adopt}, {"leave", leave}}};

}  // namespace

// Gives the three functions. The caller holds the GIL.
extern "C" TRACEBAY_EXPORT PyObject* tracebay_python_ranges(decltype(open_range) open,
                                                            decltype(close_range) close,
                                                            const std::uint32_t* flag) {
  static const Interpreter interpreter;
  python = &interpreter;
  open_range = open;
  close_range = close;
  recording = flag;
  const auto function = [](Method& method) {
    return python->new_function.address(&method, nullptr, nullptr);
  };
  return python->build.address("NNN", function(methods[0]), function(methods[1]),
                               function(methods[2]));
}

}  // namespace tracebay::python_ranges
