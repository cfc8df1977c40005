#include "workload.h"

#include "rig.h"

int opencl_workload(int rounds) {
  static Rig rig;
  static Lane lane;
  static cl_mem result;
  if (result == NULL) {
    rig = open_first_rig();
    lane = open_lane(&rig, 0);
    result = make_buffer(&rig);
  }
  for (cl_int round = 0; round < rounds; ++round) {
    cl_int input[ITEMS];
    for (int index = 0; index < ITEMS; ++index) {
      input[index] = round;
    }
    const cl_int pattern = -1;
    cl_command_queue queue = lane.queue;
    CHECK(clEnqueueWriteBuffer(queue, lane.buffer, CL_FALSE, 0, BYTES, input, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, result, &pattern, sizeof pattern, 0, BYTES, 0, NULL, NULL));
    launch_many(&lane, 3);
    CHECK(clEnqueueCopyBuffer(queue, lane.buffer, result, 0, 0, BYTES, 0, NULL, NULL));
    expect_items(&lane, result, round + 3);
    CHECK(clFinish(queue));
  }
  return 0;
}

void opencl_get_stuck(void) {
  const Rig rig = open_first_rig();
  const Lane lane = open_lane(&rig, 0);
  launch(&lane, clCreateUserEvent(rig.context, NULL), NULL);
  CHECK(clFinish(lane.queue));
}

void opencl_leave_work(void) {
  const Rig rig = open_first_rig();
  const Lane lane = open_lane(&rig, 0);
  cl_event first = NULL;
  launch(&lane, NULL, &first);
  CHECK(clFlush(lane.queue));
  launch(&lane, clCreateUserEvent(rig.context, NULL), NULL);
  for (cl_int state = CL_QUEUED; state != CL_COMPLETE;) {
    CHECK(clGetEventInfo(first, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
  }
}
