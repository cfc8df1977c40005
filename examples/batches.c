/* An OpenCL job that loads a batch in each step, and has the device work on it. The device idles
 * during the loading, unless --prefetch loads the next batch meanwhile. scripts/demo runs both. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tracebay/tracebay.h>

enum { STEPS = 30, ITEMS = 256 };

/* One long chain, so that it takes about as long on any number of cores. */
static const char* source =
    "kernel void train(global float* batch) {"
    "  float weight = 0;"
    "  for (int i = 0; i < 20000000; ++i) weight = weight * 0.5f + batch[i & 255];"
    "  batch[0] = weight;"
    "}";

static void check(cl_int status) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "OpenCL failed with status %d\n", status);
    exit(1);
  }
}

/* The name of the range tells Tracebay that this is the job's input. */
static void load_batch(float* batch, int number) {
  tracebay_range range = 0;
  tracebay_range_begin("load batch", NULL, 0, &range);
  const struct timespec slow_disk = {.tv_nsec = 15000000};
  nanosleep(&slow_disk, NULL);
  for (int item = 0; item < ITEMS; ++item) {
    batch[item] = (float)(number + item);
  }
  tracebay_range_end(range);
}

int main(int argc, char** argv) {
  const int prefetches = argc > 1 && strcmp(argv[1], "--prefetch") == 0;
  float batch[ITEMS];
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status);
  cl_mem buffer = clCreateBuffer(context, 0, sizeof batch, NULL, &status);
  check(status);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  cl_kernel kernel = clCreateKernel(program, "train", &status);
  check(status);
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));

  const size_t one = 1;
  for (int step = 0; step < STEPS; ++step) {
    tracebay_step((uint64_t)step);
    if (!prefetches || step == 0) {
      load_batch(batch, step);
    }
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof batch, batch, 0, NULL, NULL));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    check(clFlush(queue));
    if (prefetches) {
      load_batch(batch, step + 1);
    }
    check(clFinish(queue));
  }
  return 0;
}
