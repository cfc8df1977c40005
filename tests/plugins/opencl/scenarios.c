/* scenarios NAME: ways of using OpenCL that the backend must follow. */
#include "scenarios.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

static Rig rig;
static Lane lane;

static void open_all(cl_command_queue_properties flags) {
  rig = open_first_rig();
  lane = open_lane(&rig, flags);
}

static void run(int kernels) {
  launch_many(&lane, kernels);
  CHECK(clFinish(lane.queue));
}

static cl_event make_gate(void) {
  cl_int status = CL_SUCCESS;
  cl_event gate = clCreateUserEvent(rig.context, &status);
  CHECK(status);
  return gate;
}

/* Device n runs n + 1 kernels on each of two queues. The last device goes first. */
static void devices(void) {
  cl_device_id all[MAX_DEVICES];
  for (int index = (int)list_devices(all) - 1; index >= 0; --index) {
    const Rig own = open_rig(all[index]);
    const Lane lanes[] = {open_lane(&own, 0), open_lane(&own, CL_QUEUE_PROFILING_ENABLE)};
    for (int which = 0; which < 2; ++which) {
      launch_many(&lanes[which], index + 1);
      expect_items(&lanes[which], lanes[which].buffer, index + 1);
      close_lane(lanes[which]);
    }
    close_rig(own);
  }
}

static void* work_on(void* own) {
  for (int round = 0; round < 10; ++round) {
    launch_many(own, 30);
    CHECK(clFinish(((Lane*)own)->queue));
  }
  return NULL;
}

/* Four threads launch 300 kernels each. Two have a queue of their own, and two share one. */
static void threads(void) {
  open_all(0);
  run(1); /* PoCL compiles at the first launch, which is not safe on several threads at once. */
  Lane lanes[4];
  pthread_t workers[4];
  for (int index = 0; index < 4; ++index) {
    lanes[index] = open_lane(&rig, 0);
  }
  CHECK(clReleaseCommandQueue(lanes[3].queue));
  lanes[3].queue = lanes[2].queue;
  for (int index = 0; index < 4; ++index) {
    REQUIRE(pthread_create(&workers[index], NULL, work_on, &lanes[index]) == 0);
  }
  for (int index = 0; index < 4; ++index) {
    REQUIRE(pthread_join(workers[index], NULL) == 0);
    expect_items(&lanes[index], lanes[index].buffer, 300);
  }
}

/* 40 kernels are held back until a later one on the same queue has run. */
static void out_of_order(void) {
  open_all(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  Lane other = open_lane(&rig, 0);
  other.queue = lane.queue;
  cl_event gate = make_gate();
  cl_event previous = gate;
  for (int index = 0; index < 40; ++index) {
    launch(&lane, previous, &previous);
  }
  cl_event overtaker = NULL;
  launch(&other, NULL, &overtaker);
  CHECK(clWaitForEvents(1, &overtaker));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(lane.queue));
  expect_items(&lane, lane.buffer, 40);
}

/* 2 kernels run, and 3 never do. */
static void unfinished(void) {
  open_all(0);
  run(2);
  launch(&lane, make_gate(), NULL);
  launch_many(&lane, 2);
}

static void* open_gate_late(void* gate) {
  usleep(200000);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  return NULL;
}

/* 20 kernels that can run only after main has returned. */
static void never_waited(void) {
  open_all(0);
  run(1); /* So that the driver has compiled the kernel. */
  cl_event gate = make_gate();
  launch(&lane, gate, NULL);
  launch_many(&lane, 19);
  pthread_t opener;
  REQUIRE(pthread_create(&opener, NULL, open_gate_late, gate) == 0 && pthread_detach(opener) == 0);
}

/* 66,000 fills wait for an event that this thread sets only afterwards. */
static void held_backlog(void) {
  rig = open_first_rig();
  enum { LANES = 330, FILLS = 200 }; /* PoCL's cost for a command grows with its queue's length. */
  static Lane lanes[LANES];
  cl_event gate = make_gate();
  const cl_int pattern = 7;
  for (int index = 0; index < LANES; ++index) {
    const Lane* own = &lanes[index];
    lanes[index] = open_lane(&rig, 0);
    for (int fill = 0; fill < FILLS; ++fill) {
      CHECK(clEnqueueFillBuffer(own->queue, own->buffer, &pattern, sizeof pattern, 0,
                                sizeof pattern, fill == 0, fill == 0 ? &gate : NULL, NULL));
    }
  }
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  for (int index = 0; index < LANES; ++index) {
    CHECK(clFinish(lanes[index].queue));
  }
}

/* 5 kernels, whose end the program learns of without a wait call. */
static void run_without_waiting(void) {
  open_all(0);
  cl_event last = NULL;
  launch_many(&lane, 4);
  launch(&lane, NULL, &last);
  CHECK(clFlush(lane.queue));
  for (cl_int state = CL_QUEUED; state != CL_COMPLETE; usleep(1000)) {
    CHECK(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
  }
}

static void killed_while_idle(void) {
  run_without_waiting();
  usleep(1500000);
  raise(SIGKILL);
}

static void immediate_exit(void) {
  open_all(0);
  run(5);
  _exit(0);
}

static void finish_three_reads(void) {
  for (int index = 0; index < 3; ++index) {
    expect_items(&lane, lane.buffer, 0);
  }
}

/* The handler is registered before the first queue, so it runs after the host's early one. */
static void work_at_exit(void) {
  rig = open_first_rig();
  REQUIRE(atexit(finish_three_reads) == 0);
  lane = open_lane(&rig, 0);
}

static void in_child(void (*body)(void)) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    exit(0);
  }
  int status = 1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void open_and_run_three(void) {
  open_all(0);
  run(3);
}

static void fork_before_use(void) {
  in_child(open_and_run_three);
  open_all(0);
  run(2);
}

static void use_inherited_queue(void) {
  cl_command_queue_properties flags = 1;
  CHECK(clGetCommandQueueInfo(lane.queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
  REQUIRE(flags == 0);
  CHECK(clFlush(lane.queue));
  _exit(0); /* The driver's exit handlers would wait for threads that the child lacks. */
}

static void fork_after_use(void) {
  open_all(0);
  run(2);
  in_child(use_inherited_queue);
  run(3);
}

/* 2 kernels at once, and 3 more when a line arrives on stdin. */
static void two_bursts(void) {
  open_all(0);
  run(2);
  char byte = 0;
  REQUIRE(write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1);
  run(3);
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    void (*run)(void);
  } all[] = {
      {"devices", devices},
      {"threads", threads},
      {"out_of_order", out_of_order},
      {"unfinished", unfinished},
      {"never_waited", never_waited},
      {"held_backlog", held_backlog},
      {"run_without_waiting", run_without_waiting},
      {"killed_while_idle", killed_while_idle},
      {"immediate_exit", immediate_exit},
      {"work_at_exit", work_at_exit},
      {"fork_before_use", fork_before_use},
      {"fork_after_use", fork_after_use},
      {"two_bursts", two_bursts},
      {"every_command", every_command},
      {"observations", observations},
  };
  for (size_t index = 0; count == 2 && index < sizeof all / sizeof all[0]; ++index) {
    if (strcmp(arguments[1], all[index].name) == 0) {
      all[index].run();
      return 0;
    }
  }
  return 2;
}
