// Takes kernels from a vendor's buffers into a capture, and on into a JSON file if one is named.
#include "bench/cpu/session.hpp"

int main(int argc, char** argv) {
  using namespace tracebay::bench;
  if (argc != 4 && argc != 5) {
    fail("usage: kernels BACKEND_FILE COUNT CAPTURE [JSON]");
  }
  const std::uint64_t count = std::stoull(argv[2]);
  const double memory_before = memory_bytes("VmRSS");
  const tracebay_session session = start_session("bench", argv[3]);
  const auto deliver = backend_function<void(std::uint64_t)>(argv[1], "bench_deliver");

  const double start = now();
  deliver(count);
  report("handover", (now() - start) / static_cast<double>(count));
  check(tracebay_session_stop(session));
  report("memory", memory_bytes("VmHWM") - memory_before);
  if (argc == 5) {
    check(tracebay_session_export(session, argv[4]));
    report("total", now() - start);
  }
  check(tracebay_session_destroy(session));
}
