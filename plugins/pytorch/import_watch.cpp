// A hook that is added before Python starts gets its memory from plain malloc. Python may then
// install its debugging allocator, as under -X dev, which aborts when it is to free that memory at
// exit. So we note the block, and take it past that allocator.
#include "import_watch.hpp"

#include <atomic>
#include <cstring>

namespace tracebay::pytorch {
namespace {

// PyMemAllocatorEx
struct Allocator {
  void* context;
  void* (*allocate)(void*, std::size_t);
  void* (*allocate_zeroed)(void*, std::size_t, std::size_t);
  void* (*reallocate)(void*, void*, std::size_t);
  void (*release)(void*, void*);
};

constexpr int raw_domain = 0;

using AuditHook = int(const char*, sdk::PyObject*, void*);

int (*add_hook)(AuditHook*, void*) = nullptr;
void (*get_allocator)(int, Allocator*) = nullptr;
void (*set_allocator)(int, Allocator*) = nullptr;

constinit std::atomic<void (*)()> import_listener{nullptr};
constinit std::atomic<void*> early_block{nullptr};
Allocator early_allocator;
Allocator late_allocator;

// Only `release` changes, so other threads may use the allocator meanwhile.
void divert_early_block() {
  get_allocator(raw_domain, &late_allocator);
  if (early_block == nullptr || late_allocator.release == early_allocator.release) {
    return;
  }
  Allocator diverting = late_allocator;
  diverting.release = [](void* context, void* block) {
    if (void* expected = block; early_block.compare_exchange_strong(expected, nullptr)) {
      early_allocator.release(early_allocator.context, block);
    } else {
      late_allocator.release(context, block);
    }
  };
  set_allocator(raw_domain, &diverting);
}

int on_audit_event(const char* event, sdk::PyObject* /*arguments*/, void* /*own*/) {
  if (std::strcmp(event, "import") == 0) {
    import_listener.load()();
  } else if (early_block != nullptr && std::strcmp(event, "cpython._PySys_ClearAuditHooks") == 0) {
    divert_early_block();
  }
  return 0;
}

void add_before_python_starts() {
  get_allocator(raw_domain, &early_allocator);
  Allocator noting = early_allocator;
  noting.allocate = [](void* context, std::size_t size) -> void* {
    return early_block = early_allocator.allocate(context, size);
  };
  set_allocator(raw_domain, &noting);
  add_hook(on_audit_event, nullptr);
  set_allocator(raw_domain, &early_allocator);
}

}  // namespace

void watch_imports(const sdk::Python& python, void (*on_import)()) {
  if (import_listener.exchange(on_import) != nullptr) {
    return;
  }
  add_hook = sdk::python_symbol<int(AuditHook*, void*)>("PySys_AddAuditHook");
  get_allocator = sdk::python_symbol<void(int, Allocator*)>("PyMem_GetAllocator");
  set_allocator = sdk::python_symbol<void(int, Allocator*)>("PyMem_SetAllocator");
  if (add_hook == nullptr || get_allocator == nullptr || set_allocator == nullptr) {
    return;
  }
  if (python.is_initialized() == 0) {
    add_before_python_starts();
    return;
  }
  python.call_soon(
      [](void* clear_error) {
        add_hook(on_audit_event, nullptr);
        reinterpret_cast<void (*)()>(clear_error)();  // Another hook may have refused ours.
        import_listener.load()();
        return 0;
      },
      reinterpret_cast<void*>(python.clear_error));
}

}  // namespace tracebay::pytorch
