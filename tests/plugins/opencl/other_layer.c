/* Another tool's layer. It hooks clFinish, and ends the program if it is used once it is gone. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdatomic.h>
#include <stdlib.h>

static const cl_icd_dispatch* below;
static atomic_bool is_gone;

void unload_other_layer(void) { is_gone = 1; }

static const cl_icd_dispatch* if_still_there(void) {
  if (is_gone) {
    abort();
  }
  return below;
}

static cl_int finish(cl_command_queue queue) { return if_still_there()->clFinish(queue); }

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void* value,
                             size_t* size) {
  return if_still_there()->clGetEventInfo(event, name, room, value, size);
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  (void)param_value_size_ret;
  if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof(cl_layer_api_version)) {
    return CL_INVALID_VALUE;
  }
  *(cl_layer_api_version*)param_value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

static cl_int join_chain(const cl_icd_dispatch* target, cl_uint* count,
                         const cl_icd_dispatch** table) {
  static const cl_icd_dispatch hooks = {.clFinish = finish, .clGetEventInfo = get_event_info};
  below = target;
  *count = sizeof hooks / sizeof(void*);
  *table = &hooks;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret, const cl_icd_dispatch** layer_dispatch_ret) {
  (void)num_entries;
  return join_chain(target_dispatch, num_entries_ret, layer_dispatch_ret);
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                                 const cl_icd_dispatch** table, const cl_ulong* properties) {
  (void)count;
  (void)properties;
  return join_chain(target, count_out, table);
}
