// What a test program can do to the stand-in driver and CUPTI, beyond their real interfaces.
#pragma once

#include <cupti.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

extern "C" {

// The driver reports each of its calls here, if it is set.
extern std::atomic<void (*)(CUpti_CallbackId, CUpti_ApiCallbackSite)> stand_in_call_observer;

// Tells the subscriber, if it has asked for this function.
void stand_in_report_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          CUpti_ApiCallbackSite site, std::uint32_t correlation, int result,
                          const char* symbol = nullptr);
// Appends a record if its kind is enabled.
void stand_in_add_record(const void* record, std::size_t size);
// Likewise, for a kernel or a graph that runs for this long. Until then its buffer is held.
void stand_in_add_running(const void* work, std::size_t size, std::uint32_t stream,
                          std::uint64_t duration_ns);

// As a graph is instantiated: whether CUPTI prepares it for a record of the whole.
bool stand_in_prepare_graph();
// As it is launched: whether it gets that record, in place of its nodes'.
bool stand_in_traces_whole(bool is_prepared);

void stand_in_fault();

void stand_in_await_device();

// Tells the subscriber of a graph or a node. The handle of a node, or of a stream, is its id.
void stand_in_report_graph(CUpti_CallbackId id, CUpti_GraphData graph);

std::uint64_t stand_in_now();
}
