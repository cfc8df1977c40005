#include "queues.hpp"

#include <unistd.h>

#include <array>
#include <cstring>
#include <string_view>
#include <tracebay/sdk/guard.hpp>
#include <utility>

#include "handle_list.hpp"
#include "recorder.hpp"

namespace tracebay::opencl {
namespace {

using Properties = std::vector<cl_queue_properties>;
using CreateWithProperties = decltype(cl_icd_dispatch::clCreateCommandQueueWithProperties);

constexpr cl_command_queue_properties profiling = CL_QUEUE_PROFILING_ENABLE;
constexpr const char* create_extension = "clCreateCommandQueueWithPropertiesKHR";

constinit std::array<HandleList<cl_command_queue, Queue>, 61> buckets;
constinit std::atomic<pid_t> first_user{0};

auto& bucket_of(cl_command_queue handle) {
  return buckets[reinterpret_cast<std::uintptr_t>(handle) % buckets.size()];
}

Queue* find(cl_command_queue handle) {
  auto* entry = bucket_of(handle).find(handle);
  return entry != nullptr ? &entry->value : nullptr;
}

bool hides_profiling(cl_command_queue handle) {
  const Queue* queue = find(handle);
  return queue != nullptr && queue->hides_profiling;
}

// A queue on the device takes no commands from the host.
bool should_add_profiling(cl_command_queue_properties flags) {
  return (flags & (profiling | CL_QUEUE_ON_DEVICE)) == 0 && !has_inherited_queues();
}

// False if there was no memory for it.
bool remember(cl_command_queue handle, cl_device_id device, bool added_profiling,
              const Request& request = {}) {
  return sdk::guard(nullptr, [&] {
           Device described = describe(device);
           const auto flags = info<cl_command_queue_properties>(next.clGetCommandQueueInfo, handle,
                                                                CL_QUEUE_PROPERTIES);
           Queue& queue = bucket_of(handle).find_or_add(handle).value;
           queue.handle = handle;
           queue.device = std::move(described);
           queue.out_of_order = (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
           queue.request = request;
           queue.hides_profiling = added_profiling;
           pid_t nobody = 0;
           first_user.compare_exchange_strong(nobody, getpid());
           recorder().attach();
           return TRACEBAY_OK;
         }) == TRACEBAY_OK;
}

// `create(true)` adds profiling. If that does not work out, the program gets what it asked for,
// errors included.
template <typename Create>
cl_command_queue create_and_remember(cl_device_id device, bool add_profiling, Create create,
                                     const Request& request = {}) {
  if (cl_command_queue queue = add_profiling ? create(true) : nullptr) {
    if (remember(queue, device, true, request)) {
      return queue;
    }
    next.clReleaseCommandQueue(queue);
  }
  cl_command_queue queue = create(false);
  if (queue != nullptr) {
    remember(queue, device, false);
  }
  return queue;
}

cl_command_queue create_with_flags(cl_context context, cl_device_id device,
                                   cl_command_queue_properties flags, cl_int* status) {
  return create_and_remember(device, should_add_profiling(flags), [&](bool add) {
    return next.clCreateCommandQueue(context, device, add ? flags | profiling : flags, status);
  });
}

// The list with its terminator, or nothing for null.
Properties copy_of(const cl_queue_properties* list) {
  std::size_t length = 0;
  while (list != nullptr && list[length] != 0) {
    length += 2;
  }
  return list != nullptr ? Properties(list, list + length + 1) : Properties();
}

// Empty if profiling is not to be added.
Properties with_profiling(Properties list) {
  if (list.empty()) {
    list = {0};
  }
  std::size_t key = 0;
  while (list[key] != 0 && list[key] != CL_QUEUE_PROPERTIES) {
    key += 2;
  }
  if (list[key] == 0) {
    list.insert(list.end() - 1, {CL_QUEUE_PROPERTIES, 0});
  }
  if (!should_add_profiling(list[key + 1])) {
    return {};
  }
  list[key + 1] |= profiling;
  return list;
}

cl_command_queue create_through(CreateWithProperties create, cl_context context,
                                cl_device_id device, const cl_queue_properties* list,
                                cl_int* status) {
  Request request{create, context, device};
  Properties extended;
  sdk::guard(nullptr, [&] {
    request.properties = copy_of(list);
    extended = with_profiling(request.properties);
  });
  return create_and_remember(
      device, !extended.empty(),
      [&](bool add) { return create(context, device, add ? extended.data() : list, status); },
      request);
}

cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                        const cl_queue_properties* list, cl_int* status) {
  return create_through(next.clCreateCommandQueueWithProperties, context, device, list, status);
}

// Stands for the extension function of whichever platform the device is on.
cl_command_queue create_by_extension(cl_context context, cl_device_id device,
                                     const cl_queue_properties* list, cl_int* status) {
  auto* platform = info<cl_platform_id>(next.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  void* create = platform != nullptr
                     ? next.clGetExtensionFunctionAddressForPlatform(platform, create_extension)
                     : nullptr;
  if (create != nullptr) {
    return create_through(reinterpret_cast<CreateWithProperties>(create), context, device, list,
                          status);
  }
  if (status != nullptr) {
    *status = CL_INVALID_DEVICE;
  }
  return nullptr;
}

void* get_extension_function(cl_platform_id platform, const char* name) {
  void* function = next.clGetExtensionFunctionAddressForPlatform(platform, name);
  return function != nullptr && std::string_view(name) == create_extension
             ? reinterpret_cast<void*>(create_by_extension)
             : function;
}

// Drivers differ in what they keep of a list, so this asks about a queue made from the program's.
cl_int get_property_list(const Request& request, std::size_t room, void* value, std::size_t* size) {
  const Properties& list = request.properties;
  cl_command_queue twin = request.create(request.context, request.device,
                                         list.empty() ? nullptr : list.data(), nullptr);
  if (twin == nullptr) {
    return answer(list.data(), list.size() * sizeof list[0], room, value, size);
  }
  const cl_int status =
      next.clGetCommandQueueInfo(twin, CL_QUEUE_PROPERTIES_ARRAY, room, value, size);
  next.clReleaseCommandQueue(twin);
  return status;
}

cl_int get_queue_info(cl_command_queue handle, cl_command_queue_info name, std::size_t room,
                      void* value, std::size_t* size) {
  const Queue* queue = find(handle);
  if (name == CL_QUEUE_PROPERTIES_ARRAY && queue != nullptr && queue->request.create != nullptr) {
    return get_property_list(queue->request, room, value, size);
  }
  const cl_int status = next.clGetCommandQueueInfo(handle, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_QUEUE_PROPERTIES && value != nullptr &&
      hides_profiling(handle)) {
    cl_command_queue_properties flags = 0;
    std::memcpy(&flags, value, sizeof flags);
    flags &= ~profiling;
    std::memcpy(value, &flags, sizeof flags);
  }
  return status;
}

// OpenCL 1.0 only. The program's wish changes what is hidden; profiling itself stays on.
cl_int set_queue_property(cl_command_queue handle, cl_command_queue_properties flags,
                          cl_bool enable, cl_command_queue_properties* old_flags) {
  Queue* queue = find(handle);
  const bool keep = queue != nullptr && enable == CL_FALSE;
  const cl_int status =
      next.clSetCommandQueueProperty(handle, keep ? flags & ~profiling : flags, enable, old_flags);
  if (status == CL_SUCCESS && queue != nullptr) {
    if (old_flags != nullptr && queue->hides_profiling) {
      *old_flags &= ~profiling;
    }
    if ((flags & profiling) != 0) {
      queue->hides_profiling = enable == CL_FALSE;
    }
  }
  return status;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, std::size_t room, void* value,
                          std::size_t* size) {
  if (hides_profiling(info<cl_command_queue>(next.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE))) {
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  }
  return next.clGetEventProfilingInfo(event, name, room, value, size);
}

}  // namespace

const Queue* find_queue(cl_command_queue handle) { return find(handle); }

bool has_queues() { return first_user != 0; }

bool has_inherited_queues() { return has_queues() && first_user != getpid(); }

void hook_queues(cl_icd_dispatch& hooks) {
  hooks.clCreateCommandQueue = create_with_flags;
  hooks.clCreateCommandQueueWithProperties = create_with_properties;
  hooks.clGetExtensionFunctionAddressForPlatform = get_extension_function;
  hooks.clGetCommandQueueInfo = get_queue_info;
  hooks.clSetCommandQueueProperty = set_queue_property;
  hooks.clGetEventProfilingInfo = get_profiling_info;
}

}  // namespace tracebay::opencl
