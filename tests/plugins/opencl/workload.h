/* OpenCL work with known counts, on the first device. It asks for no profiling and no events.
 *
 * Each round is 1 write, 1 fill, 3 `add_one` kernels, 1 copy, 1 blocking read and 1 clFinish, with
 * 4096 bytes in each transfer. The first call sets OpenCL up; 0 rounds do only that. Returns 0, and
 * ends the program on a wrong result. For one thread at a time. */
#pragma once

int opencl_workload(int rounds);

/* Waits for ever, for a kernel that waits for an event that is never set. */
void opencl_get_stuck(void);

/* Leaves one kernel that has finished, although nothing waited for it, and one that never starts.
 */
void opencl_leave_work(void);
