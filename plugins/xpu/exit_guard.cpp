#include "exit_guard.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <new>

namespace tracebay::xpu {
namespace {

void (*before_destructors)() = nullptr;

struct Destructor {
  void (*destroy)(void*);
  void* object;
  pid_t process;
};

int register_destructor(void (*destroy)(void*), void* object, void* library) {
  auto* destructor = new (std::nothrow) Destructor{destroy, object, getpid()};
  if (destructor == nullptr) {
    return -1;
  }
  const auto run = [](void* argument) {
    const Destructor* registered = static_cast<Destructor*>(argument);
    if (registered->process == getpid()) {
      before_destructors();
      registered->destroy(registered->object);
    }
    delete registered;
  };
  return abi::__cxa_atexit(run, destructor, library);
}

}  // namespace

Failure guard_destructors(const std::string& path, void (*before)()) {
  before_destructors = before;
  return redirect_import(path, "__cxa_atexit", reinterpret_cast<void*>(&register_destructor));
}

}  // namespace tracebay::xpu
