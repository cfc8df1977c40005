#include "devices.hpp"

#include <algorithm>
#include <span>
#include <tracebay/sdk/guard.hpp>
#include <variant>

#include "handle_list.hpp"

namespace tracebay::opencl {
namespace {

constinit HandleList<cl_device_id, std::monostate> known_devices;

const char* type_name(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) {
    return "GPU";
  }
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? "CPU" : "accelerator";
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count_out) {
  cl_uint own_count = 0;
  cl_uint* count = devices != nullptr && count_out == nullptr ? &own_count : count_out;
  const cl_int status = next.clGetDeviceIDs(platform, type, room, devices, count);
  if (status == CL_SUCCESS && devices != nullptr) {
    sdk::guard(nullptr, [&] {
      for (cl_device_id device : std::span(devices, std::min(room, *count))) {
        known_devices.find_or_add(device);
      }
    });
  }
  return status;
}

}  // namespace

Device describe(cl_device_id device) {
  const auto query = next.clGetDeviceInfo;
  const std::uint32_t index = known_devices.find_or_add(device).position;
  const char* type = type_name(info<cl_device_type>(query, device, CL_DEVICE_TYPE));
  auto* platform = info<cl_platform_id>(query, device, CL_DEVICE_PLATFORM);
  return {
      .index = index,
      .name = text_info(query, device, CL_DEVICE_NAME),
      .label = std::string("OpenCL ") + type + " " + std::to_string(index),
      .platform = text_info(next.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
      .driver = text_info(query, device, CL_DRIVER_VERSION),
      .memory = info<cl_ulong>(query, device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .compute_units = info<cl_uint>(query, device, CL_DEVICE_MAX_COMPUTE_UNITS),
  };
}

void hook_devices(cl_icd_dispatch& hooks) { hooks.clGetDeviceIDs = get_device_ids; }

}  // namespace tracebay::opencl
