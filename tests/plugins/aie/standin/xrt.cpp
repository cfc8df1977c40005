// A libxrt_coreutil.so.2 with dtrace, and with XRT's awkward behaviours. Variables:
//   XRT_STANDIN_LOG           a file that gets a line for each script that is set and run started
//   XRT_STANDIN_COLUMNS       the partition's size; 8 by default
//   XRT_STANDIN_FIRST_SLOT    the slot of the first context
//   XRT_STANDIN_RESULT_BYTES  where results are cut off, as on a full disk
//   XRT_STANDIN_XDP_SCRIPT    with Debug.aie_dtrace, the script that AMD's plugin would write
//   XRT_STANDIN_XDP_NAMES     "inf" to name it after the inference, and not after the run
//   XRT_STANDIN_NO_JSON       like early 2.23: the settings for JSON results have no effect
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <vector>

#include "standin/dtrace.hpp"
#include "standin/xrt_api.hpp"

namespace standin {
namespace {

using xrt_core::config::detail::get_bool_value;
using xrt_core::config::detail::get_string_value;

// So that the timer wraps in the first layer.
constexpr std::uint32_t first_tick = 4'294'966'900;

std::string variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

void log(const std::string& line) {
  if (const std::string path = variable("XRT_STANDIN_LOG"); !path.empty()) {
    std::ofstream(path, std::ios::app) << line + "\n";
  }
}

std::string content(const std::istream& stream) {
  return (std::ostringstream() << stream.rdbuf()).str();
}

std::string time_for_name() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  std::tm local{};
  localtime_r(&now.tv_sec, &local);
  std::array<char, 40> text{};
  const std::size_t length = std::strftime(text.data(), text.size(), "%Y-%m-%d_%H-%M-%S", &local);
  (void)std::snprintf(text.data() + length, text.size() - length, "-%06ld", now.tv_nsec / 1000);
  return text.data();
}

bool xdp_is_on() { return get_bool_value("Debug.aie_dtrace", false); }

}  // namespace

struct ElfImpl {
  explicit ElfImpl(const std::string& bytes) : lines(find_lines(bytes)) {
    if (!bytes.starts_with("\177ELF")) {
      throw Error("not a valid ELF");
    }
  }

  KnownLines lines;
};

struct ContextImpl {
  explicit ContextImpl(xrt::device owner, std::shared_ptr<ElfImpl> code = {})
      : device(std::move(owner)), elf(std::move(code)) {
    static std::atomic<int> next_slot = std::stoi(variable("XRT_STANDIN_FIRST_SLOT", "0"));
    slot = "_ctx_" + std::to_string(next_slot++);
    static std::once_flag once;
    if (xdp_is_on()) {
      std::call_once(once, [] {
        xrt::ini::set("Debug.dtrace_output_json_format", "true");
        xrt::ini::set("Debug.dtrace_coalesce_result", "true");
      });
    }
  }
  ~ContextImpl() {
    std::string members;
    for (const auto& [name, result] : coalesced) {
      members.append(members.empty() ? "\"" : ",\n\"").append(name).append("\": ").append(result);
    }
    if (!members.empty()) {
      std::ofstream("dtrace_dump" + slot + "_" + time_for_name() + ".json") << "{" + members + "}";
    }
  }
  ContextImpl(const ContextImpl&) = delete;
  ContextImpl& operator=(const ContextImpl&) = delete;

  xrt::device device;
  xrt::xclbin xclbin;
  std::string slot;
  std::shared_ptr<ElfImpl> elf;
  std::mutex mutex;
  std::map<std::string, std::string> coalesced;
};

struct KernelImpl {
  std::shared_ptr<ContextImpl> context;
  std::shared_ptr<ElfImpl> elf;
};

struct RunImpl {
  explicit RunImpl(std::shared_ptr<KernelImpl> of) : kernel(std::move(of)) {
    static std::atomic<int> next_uid;
    uid = std::to_string(next_uid++);
    if (!kernel->elf) {
      return;
    }
    set_script(get_string_value("Debug.dtrace_control_file_path", ""));
    if (const std::string source = variable("XRT_STANDIN_XDP_SCRIPT"); xdp_is_on()) {
      const std::string path =
          "aie_dtrace" + kernel->context->slot +
          (variable("XRT_STANDIN_XDP_NAMES") == "inf" ? "_inf_0" : "_run_" + uid) + ".ct";
      std::ofstream(path) << content(std::ifstream(source));
      set_script(path);
    }
  }

  void set_script(const std::string& path) {
    if (!kernel->elf) {
      throw Error("dtrace is only supported for runs in ELF flow");
    }
    if (state == ERT_CMD_STATE_RUNNING) {
      throw Error("run is still in progress");
    }
    const std::ifstream file(path);
    if (!file) {
      return;  // The previous script stays armed.
    }
    script = path.substr(path.rfind('/') + 1);
    writes_json = get_bool_value("Debug.dtrace_output_json_format", false) &&
                  variable("XRT_STANDIN_NO_JSON").empty();
    try {
      trace.emplace(content(file), kernel->elf->lines);
      log("set " + uid + " " + script);
    } catch (const std::exception& error) {
      trace.reset();
      log("rejected " + uid + " " + script);
      (void)std::fprintf(stderr, "[dtrace] %s\n", error.what());
    }
  }

  // Returns the tick at which it ends.
  std::uint32_t start(std::uint32_t tick) {
    const std::scoped_lock lock(mutex);
    if (state == ERT_CMD_STATE_RUNNING || arguments[outcome] == refuses_to_start) {
      throw Error("bad command state, can't launch");
    }
    state = ERT_CMD_STATE_RUNNING;
    timeouts_left = arguments[timeouts].load();
    if (trace) {
      tick += trace->start(tick, arguments[layer_scale]);
      result_name = "dtrace_dump" + kernel->context->slot + "_run_" + uid + "_" + time_for_name();
    }
    // One tick is a nanosecond.
    end = std::chrono::steady_clock::now() + std::chrono::nanoseconds(tick - first_tick);
    log("start " + uid + " " + (trace ? script : "none"));
    return tick;
  }

  void finish() {
    while (arguments[outcome] == never_ends) {
      pause();
    }
    const std::scoped_lock lock(mutex);
    if (state != ERT_CMD_STATE_RUNNING) {
      return;
    }
    std::this_thread::sleep_until(end);
    state = arguments[outcome] == fails ? ERT_CMD_STATE_ERROR : ERT_CMD_STATE_COMPLETED;
    if (trace) {
      trace->fire_all();
    }
  }

  // False if the wait runs out.
  bool advance(const std::chrono::milliseconds& timeout) {
    if (timeout.count() == 0 || timeouts_left == 0) {
      finish();
      return true;
    }
    return run_out();
  }

  // Apart, since AddressSanitizer misjudges a frame with a destructor that a cancellation unwinds.
  bool run_out() {
    const std::scoped_lock lock(mutex);
    --timeouts_left;
    if (trace) {
      trace->fire_one();
    }
    return false;
  }

  void write_result() {
    const std::scoped_lock own_lock(mutex);
    const std::string result = trace ? trace->take_result(writes_json) : "";
    if (result.empty()) {
      return;
    }
    if (writes_json && get_bool_value("Debug.dtrace_coalesce_result", false)) {
      const std::scoped_lock lock(kernel->context->mutex);
      kernel->context->coalesced[result_name] = result;
    } else {
      std::ofstream(result_name + (writes_json ? ".json" : ".py"))
          << result.substr(0, std::stoul(variable("XRT_STANDIN_RESULT_BYTES", "1000000")));
    }
  }

  std::shared_ptr<KernelImpl> kernel;
  std::string uid;
  std::mutex mutex;  // In XRT too, one thread may poll a run while another waits for it.
  std::array<std::atomic<int>, 3> arguments{1, 0, completes};
  std::atomic<ert_cmd_state> state = ERT_CMD_STATE_NEW;
  std::atomic<int> timeouts_left = 0;
  std::chrono::steady_clock::time_point end;
  std::string script;
  std::optional<Trace> trace;
  bool writes_json = false;
  std::string result_name;
};

struct ListImpl {
  std::vector<xrt::run> runs;
  bool running = false;
};

}  // namespace standin

namespace xrt {

using standin::ContextImpl;
using standin::ElfImpl;
using standin::KernelImpl;
using Numbers = std::map<std::string, std::uint32_t>;
using Texts = std::map<std::string, std::string>;

elf::elf(const std::string& path)
    : handle(std::make_shared<ElfImpl>(standin::content(std::ifstream(path)))) {}
elf::elf(const std::string_view& bytes) : handle(std::make_shared<ElfImpl>(std::string(bytes))) {}
elf::elf(std::istream& stream) : handle(std::make_shared<ElfImpl>(standin::content(stream))) {}
elf::elf(const void* bytes, std::size_t size)
    : elf(std::string_view(static_cast<const char*>(bytes), size)) {}

module::module(const elf& code) :handle(std::make_shared<elf>(code)) {}
module::module(const elf& code, const std::string&) :module(code) {}

hw_context::hw_context(const device& owner, const uuid&, access_mode)
    : handle(std::make_shared<ContextImpl>(owner)) {
  handle->xclbin.handle = std::make_shared<uuid>();
}
hw_context::hw_context(const device& owner, const Numbers&, access_mode)
    : handle(std::make_shared<ContextImpl>(owner)) {}
hw_context::hw_context(const device& owner, const elf& code)
    : handle(std::make_shared<ContextImpl>(owner, code.handle)) {}
hw_context::hw_context(const device& owner, const elf& code, const Numbers&, access_mode)
    : hw_context(owner, code) {}
hw_context::hw_context(const device& owner, const elf& code, const Texts&, access_mode)
    : hw_context(owner, code) {}
void hw_context::add_config(const elf& code) { handle->elf = code.handle; }
device hw_context::get_device() const { return handle->device; }
xclbin hw_context::get_xclbin() const { return handle->xclbin; }

kernel::kernel(const hw_context& context, const std::string&)
    : handle(std::make_shared<KernelImpl>(KernelImpl{context.handle, context.handle->elf})) {}
kernel::kernel(void*, const uuid&, const std::string&, cu_access_mode)
    : handle(std::make_shared<KernelImpl>()) {}
kernel::kernel(const device&, const uuid& xclbin, const std::string& name, cu_access_mode mode)
    : kernel(nullptr, xclbin, name, mode) {}
kernel::kernel(const device&, const uuid& xclbin, const std::string& name, bool)
    : kernel(nullptr, xclbin, name, cu_access_mode::shared) {}
ext::kernel::kernel(const hw_context& context, const std::string& name)
    : xrt::kernel(context, name) {}
ext::kernel::kernel(const hw_context& context, const module& code, const std::string& name)
    : xrt::kernel(context, name) {
  handle->elf = code.handle->handle;
}

run::run(const kernel& of) : handle(std::make_shared<standin::RunImpl>(of.handle)) {}
void run::set_arg_at_index(int index, const void* value, std::size_t) {
  handle->arguments.at(index) = *static_cast<const int*>(value);
}
void run::set_dtrace_control_file(const std::string& path) { handle->set_script(path); }
void run::start() { handle->start(standin::first_tick); }
void run::start(const autostart&) { start(); }
ert_cmd_state run::abort() { return handle->state = ERT_CMD_STATE_ABORT; }

ert_cmd_state run::state() const {
  if (handle->arguments[standin::outcome] != standin::never_ends) {
    handle->advance(std::chrono::milliseconds(1));
  }
  return handle->state;
}

ert_cmd_state run::wait(const std::chrono::milliseconds& timeout) const {
  const bool finished = handle->advance(timeout);
  handle->write_result();
  return finished ? handle->state.load() : ERT_CMD_STATE_TIMEOUT;
}

std::cv_status run::wait2(const std::chrono::milliseconds& timeout) const {
  const ert_cmd_state result = wait(timeout);
  if (result == ERT_CMD_STATE_ERROR) {
    throw standin::Error("the command failed");
  }
  return result == ERT_CMD_STATE_TIMEOUT ? std::cv_status::timeout : std::cv_status::no_timeout;
}

runlist::runlist(const hw_context&) : handle(std::make_shared<standin::ListImpl>()) {}
void runlist::add(const run& member) { handle->runs.push_back(member); }
void runlist::add(run&& member) { handle->runs.push_back(std::move(member)); }
void runlist::reset() { handle->runs.clear(); }

void runlist::execute() {
  std::uint32_t tick = standin::first_tick;
  for (const run& member : handle->runs) {
    tick = member.handle->start(tick);
  }
  handle->running = true;
}

std::cv_status runlist::wait(const std::chrono::milliseconds& timeout) const {
  bool finished = true;
  bool failed = false;
  for (run& member : handle->runs) {
    if (failed) {
      member.abort();
    } else if (finished) {
      finished = member.handle->advance(timeout);
      failed = member.handle->state == ERT_CMD_STATE_ERROR;
    }
  }
  if (failed) {
    throw standin::Error("runlist failed execution");  // And writes no results.
  }
  for (const run& member : handle->runs) {
    if (handle->running) {
      member.handle->write_result();
    }
  }
  handle->running = !finished;
  return finished ? std::cv_status::no_timeout : std::cv_status::timeout;
}

int runlist::poll() const {
  wait();
  return 1;
}

ert_cmd_state runlist::state() const {
  wait();
  return ERT_CMD_STATE_COMPLETED;
}

}  // namespace xrt

std::size_t xrt_core::hw_context_int::get_partition_size(const xrt::hw_context&) {
  return std::stoul(standin::variable("XRT_STANDIN_COLUMNS", "8"));
}

void* xrtPLKernelOpen(void* device, const unsigned char*, const char* name) {
  return new xrt::kernel(device, {}, name, xrt::kernel::cu_access_mode::shared);
}

void* xrtKernelRun(void* kernel, ...) {
  bool arguments_arrived = true;
  va_list arguments;
  va_start(arguments, kernel);
  for (int pair = 0; pair < standin::variadic_pairs; ++pair) {
    const long whole = va_arg(arguments, long);
    const double real = va_arg(arguments, double);
    arguments_arrived = arguments_arrived && whole == pair && real == pair + 0.5;
  }
  va_end(arguments);
  if (!arguments_arrived) {
    return nullptr;
  }
  auto* run = new xrt::run(*static_cast<xrt::kernel*>(kernel));
  run->start();
  return run;
}

ert_cmd_state xrtRunWait(void* run) { return static_cast<xrt::run*>(run)->wait(); }

int xrtRunClose(void* run) {
  delete static_cast<xrt::run*>(run);
  return 0;
}

int xrtKernelClose(void* kernel) {
  delete static_cast<xrt::kernel*>(kernel);
  return 0;
}
