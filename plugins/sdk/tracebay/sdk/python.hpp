// The little of CPython's stable C API that plugins need, found in the process at run time.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <memory>
#include <optional>

namespace tracebay::sdk {

struct PyObject;

// Null if the process lacks it.
template <typename Type>
Type* python_symbol(const char* name) {
  void* found = dlsym(RTLD_DEFAULT, name);
  if (found == nullptr) {
    dlerror();  // The program must not find an error of ours there.
  }
  return reinterpret_cast<Type*>(found);
}

struct Python {
  using Owned = std::unique_ptr<PyObject, void (*)(PyObject*)>;

  // Nothing unless the process was started with Python in it.
  static std::optional<Python> find() {
    if (python_symbol<void>("Py_IsInitialized") == nullptr) {
      return std::nullopt;
    }
    Python python{};
    bool is_whole = true;
    const auto bind = [&]<typename Function>(Function*& function, const char* name) {
      function = python_symbol<Function>(name);
      is_whole = is_whole && function != nullptr;
    };
    bind(python.is_initialized, "Py_IsInitialized");
    bind(python.add_pending_call, "Py_AddPendingCall");
    bind(python.release, "Py_DecRef");
    bind(python.clear_error, "PyErr_Clear");
    bind(python.get_attribute, "PyObject_GetAttrString");
    bind(python.call_method, "PyObject_CallMethod");
    bind(python.get_item, "PyDict_GetItemString");
    bind(python.as_integer, "PyLong_AsLongLong");
    return is_whole ? std::optional(python) : std::nullopt;
  }

  // Has the main thread call it soon, with the GIL. This needs no GIL, and so never waits for it.
  void call_soon(int (*function)(void*), void* argument) const {
    if (is_initialized() != 0) {
      add_pending_call(function, argument);
    }
  }

  [[nodiscard]] Owned own(PyObject* object) const { return {object, release}; }

  int (*is_initialized)();
  int (*add_pending_call)(int (*)(void*), void*);
  // These need the GIL.
  void (*release)(PyObject*);
  void (*clear_error)();
  PyObject* (*get_attribute)(PyObject*, const char*);
  PyObject* (*call_method)(PyObject*, const char*, const char*, ...);
  PyObject* (*get_item)(PyObject*, const char*);  // Borrowed.
  long long (*as_integer)(PyObject*);
};

}  // namespace tracebay::sdk
