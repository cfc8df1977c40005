// Uses the stand-in XRT as applications do:  xrt_program [SCENARIO] [KEY=VALUE]...
// It exits with 1 if XRT did not behave as it would untraced.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <latch>
#include <sstream>
#include <thread>
#include <vector>

#include "elf_builder.hpp"
#include "standin/xrt_api.hpp"

namespace {

using namespace std::chrono_literals;
using namespace aie_test;
constexpr auto shared = xrt::hw_context::access_mode::shared;

std::map<std::string, std::string> options;

std::string option(const std::string& key, const std::string& fallback = "") {
  return options.contains(key) ? options.at(key) : fallback;
}

int number(const std::string& key, int fallback) {
  return std::stoi(option(key, std::to_string(fallback)));
}

void expect(bool holds, const char* what) {
  if (!holds) {
    std::printf("not as expected: %s\n", what);
    std::exit(1);
  }
}

void expect_error(const std::string& text, const std::function<void()>& action) {
  std::string thrown;
  try {
    action();
  } catch (const standin::Error& error) {
    thrown = error.what();
  }
  expect(thrown == text && std::uncaught_exceptions() == 0, text.c_str());
}

// ---- Loading ----

std::string elf_bytes(const std::string& kind) {
  const std::string plain = PlainElf().bytes();
  const std::map<std::string, std::string> kinds{
      {"plain", plain},
      {"truncated", plain.substr(0, plain.size() / 2)},
      {"no_dump", PlainElf{.section_name = ".other"}.bytes()},
      {"no_locations", PlainElf{dump_json({{"aie_runtime_control0.asm", 0, 5, "NOP"}})}.bytes()},
      {"aie4", PlainElf{.os_abi = 0x4b}.bytes()},
      {"wide", PlainElf{dump_json(wide_entries())}.bytes()},
      {"full", full_elf({{"other", "first", dump_json(wide_entries())},
                         {"DPU", "first", dump_json(wide_entries())},
                         {"DPU", "second", dump_json(usual_entries())}},
                        option("metadata"))},
      {"one_uc",
       PlainElf{dump_json({{"aie_runtime_control.asm", 0, 1}, {"aie_runtime_control.asm", 0, 2}})}
           .bytes()},
      {"same_names", PlainElf{dump_json({{"a/aie_runtime_control.asm", 0, 1},
                                         {"a/aie_runtime_control.asm", 0, 2},
                                         {"b/aie_runtime_control.asm", 0, 3, "NOP"},
                                         {"aie_runtime_control1.asm", 4, 8},
                                         {"aie_runtime_control1.asm", 4, 17}})}
                         .bytes()},
  };
  return kinds.at(kind);
}

xrt::elf load_elf(const std::string& kind) {
  const std::string bytes = elf_bytes(kind);
  const std::string source = option("source", "memory");
  if (source == "path") {
    std::ofstream("model.elf") << bytes;
    const xrt::elf code(std::string("model.elf"));
    unlink("model.elf");
    return code;
  }
  if (source == "stream") {
    std::istringstream stream(bytes);
    const xrt::elf code(stream);
    expect(stream.tellg() == std::streamoff(bytes.size()), "the stream's position");
    return code;
  }
  return source == "view" ? xrt::elf(std::string_view(bytes))
                          : xrt::elf(bytes.data(), bytes.size());
}

std::string pci_address() { return "0000:0" + option("device", "0") + ":00.0"; }

xrt::device open_device() {
  const auto index = static_cast<unsigned>(number("device", 0));
  if (option("open") == "unseen") {
    return xrt::device(xrt_core::get_userpf_device(index));
  }
  return option("open") == "address" ? xrt::device(pci_address()) : xrt::device(index);
}

xrt::hw_context xclbin_context() { return {open_device(), xrt::uuid(), shared}; }

xrt::kernel load_kernel(const xrt::hw_context& context = xclbin_context(),
                        const std::string& name = option("name", "DPU"),
                        const std::string& kind = option("elf", "plain")) {
  return xrt::ext::kernel(context, xrt::module(load_elf(kind)), name);
}

xrt::kernel kernel_by_flow(const std::string& flow) {
  using Numbers = std::map<std::string, std::uint32_t>;
  using Texts = std::map<std::string, std::string>;
  const std::string name = "DPU:second";
  if (flow == "xclbin") {
    return load_kernel();
  }
  if (flow == "no_elf") {
    return {open_device(), {}, "vadd", true};
  }
  if (flow == "driver_handle") {
    return {static_cast<void*>(open_device()), {}, "vadd", xrt::kernel::cu_access_mode::shared};
  }
  const xrt::elf code = load_elf("full");
  if (flow == "named_module") {
    return xrt::ext::kernel(xclbin_context(), xrt::module(code, name), "DPU");
  }
  if (flow == "add_config") {
    xrt::hw_context context(open_device(), Numbers(), shared);
    context.add_config(code);
    return xrt::ext::kernel(context, name);
  }
  if (flow == "plain_kernel") {
    return {xrt::hw_context(open_device(), code), name};
  }
  return xrt::ext::kernel(flow == "numbers"
                              ? xrt::hw_context(open_device(), code, Numbers(), shared)
                          : flow == "texts" ? xrt::hw_context(open_device(), code, Texts(), shared)
                                            : xrt::hw_context(open_device(), code),
                          name);
}

// ---- Running ----

void infer(xrt::run& run) {
  const std::string way = option("wait", "wait");
  run.set_arg(standin::timeouts, number("timeouts", 0));
  errno = 0;
  run.start();
  expect(errno == 0 || std::getenv("XRT_STANDIN_LOG") != nullptr, "errno after start");
  int timeouts = 0;
  if (way.starts_with("poll")) {
    for (; run.state() != ERT_CMD_STATE_COMPLETED; ++timeouts) {
    }
  }
  if (way == "wait2") {
    for (; run.wait2(1ms) == std::cv_status::timeout; ++timeouts) {
    }
  } else if (way != "poll") {
    for (; run.wait(1ms) != ERT_CMD_STATE_COMPLETED; ++timeouts) {
    }
  }
  if (way == "twice") {
    run.wait();
  }
  expect(timeouts == number("timeouts", 0), "the number of timeouts");
}

void reuse() {
  xrt::run run(kernel_by_flow(option("flow", "xclbin")));
  run.set_arg(standin::layer_scale, number("scale", 1));
  if (const std::string script = option("script"); !script.empty()) {
    run.set_dtrace_control_file(script);
  }
  for (int count = number("count", 4); count > 0; --count) {
    infer(run);
    if (const std::string path = option("overwrite"); !path.empty()) {
      std::ofstream(path) << "begin\n{\nother = timestamp32()\n}\n";
    }
    unlink(option("remove").c_str());
  }
  if (option("then") == "die") {
    (void)std::raise(SIGKILL);
  }
}

void three_devices() {
  for (const char* device : {"2", "0", "3", "2"}) {
    options["device"] = device;
    reuse();
  }
}

void pool_in_reverse() {
  const xrt::kernel kernel = load_kernel();
  std::vector runs{xrt::run(kernel), xrt::run(kernel), xrt::run(kernel), xrt::run(kernel)};
  for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
    infer(*run);
  }
}

void on_threads(int count, const std::function<void(int)>& body) {
  std::latch ready(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) {
    threads.emplace_back([&, index] {
      ready.arrive_and_wait();
      body(index);
    });
  }
}

// Each thread's layers have a length of their own, which it prints after its id.
void threads() {
  const xrt::kernel kernel = load_kernel();
  on_threads(8, [&](int index) {
    std::printf("%d %d\n", gettid(), index + 1);
    for (int count = number("count", 1); count > 0; --count) {
      xrt::run run(kernel);
      run.set_arg(standin::layer_scale, index + 1);
      infer(run);
    }
  });
}

void context_churn() {
  on_threads(4, [](int /*index*/) {
    for (int count = number("count", 10); count > 0; --count) {
      xrt::run run(load_kernel());
      infer(run);
      std::this_thread::sleep_for(std::chrono::milliseconds(number("pause_ms", 0)));
    }
  });
}

void two_kernels() {
  const xrt::hw_context context = xclbin_context();
  std::vector runs{xrt::run(load_kernel(context, "DPU")), xrt::run(load_kernel(context, "DPU")),
                   xrt::run(load_kernel(context, "DPU", "wide")),
                   xrt::run(load_kernel(context, "XDP_KERNEL:dump"))};
  for (xrt::run& run : runs) {
    infer(run);
  }
}

// Run n of the list has layers of n + 1 microseconds.
void run_list() {
  const xrt::hw_context context = xclbin_context();
  const xrt::kernel kernel = load_kernel(context);
  xrt::runlist list(context);
  list.add(xrt::run(kernel));
  list.reset();
  for (int index = 0; index < 3; ++index) {
    xrt::run run(kernel);
    run.set_arg(standin::layer_scale, index + 1);
    run.set_arg(standin::timeouts, number("timeouts", 0));
    run.set_arg(standin::outcome, index == number("failing", -1) ? standin::fails : 0);
    if (index == 0) {
      list.add(run);
    } else {
      list.add(std::move(run));
    }
  }
  for (int count = number("count", 2); count > 0; --count) {
    list.execute();
    if (options.contains("failing")) {
      expect_error("runlist failed execution", [&] { list.wait(); });
    } else if (option("wait") == "poll") {
      expect(list.poll() == 1, "poll");
    } else if (option("wait") == "state") {
      expect(list.state() == ERT_CMD_STATE_COMPLETED, "state");
    } else {
      while (list.wait(1ms) == std::cv_status::timeout) {
      }
    }
  }
}

void errors() {
  expect_error("not a valid ELF", [] { const xrt::elf code(std::string_view("text")); });
  xrt::run run(load_kernel());
  run.set_arg(standin::outcome, standin::refuses_to_start);
  expect_error("bad command state, can't launch", [&] { run.start(); });

  run.set_arg(standin::outcome, standin::completes);
  run.start(xrt::autostart{1});
  expect_error("bad command state, can't launch", [&] { run.start(); });
  expect(run.wait() == ERT_CMD_STATE_COMPLETED, "the first start goes on");

  run.set_arg(standin::outcome, standin::fails);
  run.start();
  expect_error("the command failed", [&] { run.wait2(); });
  run.start();
  expect(run.wait() == ERT_CMD_STATE_ERROR, "a failure's state");
  run.start();
  expect(run.abort() == ERT_CMD_STATE_ABORT, "abort");
}

void cancel() {
  static bool unwound = false;
  static std::latch started(1);
  const auto body = [](void* /*unused*/) -> void* {
    const std::shared_ptr<void> witness(nullptr, [](void* /*unused*/) { unwound = true; });
    xrt::run run(load_kernel());
    run.set_arg(standin::outcome, standin::never_ends);
    run.start();
    started.count_down();
    run.wait();
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, body, nullptr);
  started.wait();
  pthread_cancel(thread);
  void* result = nullptr;
  pthread_join(thread, &result);
  expect(result == PTHREAD_CANCELED && unwound, "cancellation");
  reuse();
}

// The child runs a kernel of another name.
void forked() {
  if (option("parent") == "first") {
    reuse();
  } else if (option("parent") == "looks") {
    open_device();
  }
  const pid_t child = fork();
  if (child == 0) {
    options["name"] = "child";
    reuse();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  expect(status == 0, "the child's status");
  reuse();
}

void c_kernel_run() {
  void* device = option("open") == "address" ? xrtDeviceOpenByBDF(pci_address().c_str())
                                             : xrtDeviceOpen(number("device", 0));
  void* kernel = xrtPLKernelOpen(device, nullptr, "vadd");
  void* run = xrtKernelRun(kernel, 0L, 0.5, 1L, 1.5, 2L, 2.5, 3L, 3.5, 4L, 4.5, 5L, 5.5, 6L, 6.5,
                           7L, 7.5, 8L, 8.5, 9L, 9.5, 10L, 10.5, 11L, 11.5);
  expect(run != nullptr && xrtRunWait(run) == ERT_CMD_STATE_COMPLETED, "variadic arguments");
  xrtRunClose(run);
  xrtKernelClose(kernel);
}

// The runs outlive main, as those of a framework do.
void never_waited() {
  static auto* const runs = new std::vector<xrt::run>;
  const xrt::kernel kernel = load_kernel();
  for (int index = 0; index < 3; ++index) {
    runs->emplace_back(kernel).start();
  }
}

// Nothing above this stack can be read.
void c_kernel_run_in_coroutine() {
  constexpr std::size_t size = 1U << 20U;
  auto* stack =
      static_cast<char*>(mmap(nullptr, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(stack, size, PROT_READ | PROT_WRITE);
  ucontext_t caller{};
  ucontext_t coroutine{};
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = stack, .ss_size = size};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, c_kernel_run, 0);
  swapcontext(&caller, &coroutine);
}

}  // namespace

int main(int argc, char** argv) {
  std::string scenario = "reuse";
  for (const std::string word : std::vector(argv + 1, argv + argc)) {
    if (const std::size_t equals = word.find('='); equals != std::string::npos) {
      options[word.substr(0, equals)] = word.substr(equals + 1);
    } else {
      scenario = word;
    }
  }
  const std::map<std::string, std::function<void()>> scenarios{
      {"reuse", reuse},
      {"three_devices", three_devices},
      {"pool_in_reverse", pool_in_reverse},
      {"threads", threads},
      {"context_churn", context_churn},
      {"two_kernels", two_kernels},
      {"run_list", run_list},
      {"errors", errors},
      {"cancel", cancel},
      {"never_waited", never_waited},
      {"fork", forked},
      {"c_kernel_run", c_kernel_run},
      {"coroutine", c_kernel_run_in_coroutine},
      {"load_only", [] { load_kernel(); }},
      {"write_elf", [] { std::ofstream(option("to")) << elf_bytes(option("elf", "plain")); }},
  };
  scenarios.at(scenario)();
}
