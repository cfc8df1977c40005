/* Level Zero work for the stand-in driver's two GPUs. Any failure aborts the process.
 *
 * Each function starts Level Zero if need be, and waits for its work. Any thread may call them.
 */
#ifndef TRACEBAY_TESTS_XPU_WORKLOAD_H
#define TRACEBAY_TESTS_XPU_WORKLOAD_H

#ifdef __cplusplus
extern "C" {
#endif

/* Makes this thread's command lists and memory, and runs nothing. */
void xpu_prepare(void);

/* On 4096 bytes: a copy from the host to GPU 0, the kernel gemm(float*, int) on GPU 0, a fill on
 * GPU 1, a copy from GPU 0 to GPU 1, and a copy within GPU 0. Returns 0. */
int xpu_workload(void);

/* Runs a kernel of this name on GPU 0, `count` times. */
void xpu_launch(const char* name, int count);

/* Likewise, on any GPU. */
void xpu_launch_on(int gpu, const char* name, int count);

/* On GPU 0: the kernel "rare", launched cooperatively and then indirectly, and a copy from a
 * context. */
void xpu_rare_work(void);

/* A barrier, and then one for a range of memory. */
void xpu_barriers(int gpu);

/* As xpu_launch, but never waits. */
void xpu_start(const char* name, int count);

/* Copies between the memories of two GPUs, on the command list of `runner`. */
void xpu_copy(int from, int to, int runner);

#ifdef __cplusplus
}
#endif

#endif
