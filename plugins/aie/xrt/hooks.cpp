// What each interposed call means. Nothing here catches what XRT throws at the program.
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <istream>
#include <string_view>

#include "runs/launch.hpp"
#include "xrt/tracer.hpp"

namespace tracebay::aie {
namespace {

// Acts if the scope is left by an exception or by the thread's cancellation.
template <typename Action>
class OnUnwind {
public:
  explicit OnUnwind(Action action) : action_(std::move(action)) {}
  ~OnUnwind() {
    if (active_) {
      action_(std::uncaught_exceptions() > exceptions_);
    }
  }
  OnUnwind(const OnUnwind&) = delete;
  OnUnwind& operator=(const OnUnwind&) = delete;

  void dismiss() { active_ = false; }

private:
  Action action_;
  int exceptions_ = std::uncaught_exceptions();
  bool active_ = true;
};

// XRT has read the stream from its start. Its position and state stay as XRT left them.
ControlCode read_again(const std::istream& stream) {
  std::streambuf& buffer = *stream.rdbuf();
  const auto position = buffer.pubseekoff(0, std::ios::cur, std::ios::in);
  ControlCode code = read_elf(buffer);
  buffer.pubseekpos(position, std::ios::in);
  return code;
}

// Where AMD's plugin looks: in the xclbin, or without one, in a file of the working folder.
Design find_design(const Xrt& xrt, const Handle& context) {
  if (const Handle xclbin = xrt.xclbin_of(context)) {
    const std::string_view metadata = xrt.aie_metadata(xclbin);
    return metadata.empty() ? Design{} : read_design(metadata);
  }
  const std::string path = "aie_trace_config.json";
  try {
    return version_of(path) ? read_design(read_file(path)) : Design{};
  } catch (const std::exception& error) {
    return {.problem = path + ": " + error.what()};
  }
}

class Hook {
public:
  Hook(Tracer& tracer, const aie_call& call)
      : tracer_(tracer), objects_(tracer.objects), call_(call) {}

  aie_word run() {
    switch (call_.role) {
      case AIE_RUN_START:
        return start("xrt::run::start");
      case AIE_LIST_EXECUTE:
        return start("xrt::runlist::execute");
      case AIE_C_RUN_START:
        return start("xrtRunStart");
      case AIE_C_KERNEL_RUN:
        return start("xrtKernelRun");
      case AIE_RUN_WAIT:
        return watch("xrt::run::wait");
      case AIE_RUN_WAIT2:
        return watch("xrt::run::wait2");
      case AIE_LIST_WAIT:
        return watch("xrt::runlist::wait");
      case AIE_C_RUN_WAIT:
        return watch("xrtRunWait");
      case AIE_C_RUN_WAIT_FOR:
        return watch("xrtRunWaitFor");
      case AIE_RUN_STATE:
      case AIE_LIST_STATE:
      case AIE_LIST_POLL:
      case AIE_C_RUN_STATE:
        return watch(nullptr);
      case AIE_C_KERNEL_CLOSE:
      case AIE_C_RUN_CLOSE:
        // Afterwards, another thread may already have been given the same address.
        tracer_.quietly([&] { objects_.c_handles.close(pointer(0)); });
        return forward();
      case AIE_LIST_ADD:
        return add_to_list();
      default: {
        const aie_word result = forward();
        tracer_.quietly([&] { follow_object(result); });
        return result;
      }
    }
  }

private:
  [[nodiscard]] aie_word forward() const { return call_.forward(&call_); }
  [[nodiscard]] void* pointer(std::size_t index) const {
    return reinterpret_cast<void*>(call_.arguments[index]);
  }
  [[nodiscard]] std::uint32_t number(std::size_t index) const {
    return static_cast<std::uint32_t>(call_.arguments[index]);
  }
  [[nodiscard]] const char* c_text(std::size_t index) const {
    return static_cast<const char*>(pointer(index));
  }
  template <typename Type>
  [[nodiscard]] const Type& reference(std::size_t index) const {
    return *static_cast<const Type*>(pointer(index));
  }
  [[nodiscard]] const Handle& handle(std::size_t index) const { return reference<Handle>(index); }
  [[nodiscard]] const std::string& text(std::size_t index) const {
    return reference<std::string>(index);
  }

  // ---- Objects ----

  void follow_object(aie_word result) {
    auto* const opened = reinterpret_cast<void*>(result);
    switch (call_.role) {
      case AIE_DEVICE_FROM_INDEX:
        return note_device(handle(0).get(), number(1));
      case AIE_DEVICE_FROM_ADDRESS:
        return note_device(handle(0).get(), tracer_.xrt.device_index(text(1)));
      case AIE_C_DEVICE_FROM_INDEX:
        return note_device(opened, number(0));
      case AIE_C_DEVICE_FROM_ADDRESS:
        if (opened != nullptr) {
          note_device(opened, tracer_.xrt.device_index(c_text(0)));
        }
        return;
      case AIE_MODULE:
      case AIE_NAMED_MODULE:
        return objects_.modules.put(
            handle(0), std::make_shared<Module>(Module{objects_.elfs.find(handle(1)),
                                                       call_.role == AIE_MODULE ? "" : text(2)}));
      case AIE_CONTEXT_FROM_ELF:
        return context(0)->add_elf(objects_.elfs.find(handle(2)));
      case AIE_CONTEXT_ADD_ELF:
        return context(0)->add_elf(objects_.elfs.find(handle(1)));
      case AIE_KERNEL_FROM_MODULE:
        return add_kernel(text(3), module_locations(handle(2), text(3)));
      case AIE_KERNEL_FROM_CONTEXT:
        return add_kernel(text(2), context(1)->locations_of(text(2)));
      case AIE_KERNEL_FROM_DEVICE:
        return objects_.kernels.put(handle(0), plain_kernel(text(3), handle(1).get()));
      case AIE_KERNEL_FROM_DRIVER_HANDLE:
        return objects_.kernels.put(
            handle(0),
            plain_kernel(text(3), tracer_.xrt.device_of_driver_handle(pointer(1)).get()));
      case AIE_RUN:
        return add_run();
      case AIE_RUN_SET_SCRIPT:
        return run_of(handle(0))->leave_to_program();
      case AIE_LIST_RESET:
        return list()->reset();
      case AIE_C_KERNEL_OPEN:
        if (opened != nullptr) {
          objects_.kernels.put(objects_.c_handles.open(opened),
                               plain_kernel(c_text(2), pointer(0)));
        }
        return;
      case AIE_C_RUN_OPEN:
        if (opened != nullptr) {
          objects_.runs.put(objects_.c_handles.open(opened), new_c_run());
        }
        return;
      default:
        if (tracer_.xrt.has_dtrace()) {
          objects_.elfs.put(handle(0), std::make_shared<ControlCode>(read_new_elf()));
        }
    }
  }

  // Now, because the program may free or delete the ELF as soon as XRT has it.
  [[nodiscard]] ControlCode read_new_elf() const {
    if (call_.role == AIE_ELF_FROM_PATH) {
      std::filebuf file;
      file.open(text(1), std::ios::in | std::ios::binary);
      return read_elf(file);
    }
    if (call_.role == AIE_ELF_FROM_STREAM) {
      return read_again(reference<std::istream>(1));
    }
    return read_elf(call_.role == AIE_ELF_FROM_VIEW
                        ? reference<std::string_view>(1)
                        : std::string_view(c_text(1), call_.arguments[2]));
  }

  std::shared_ptr<Context> context(std::size_t index) {
    return objects_.contexts.find_or(handle(index), [] { return std::make_shared<Context>(); });
  }

  std::shared_ptr<const Locations> module_locations(const Handle& from, const std::string& name) {
    const auto module = objects_.modules.find(from);
    return module && module->elf
               ? module->elf->find(module->instance.empty() ? name : module->instance)
               : nullptr;
  }

  void add_kernel(const std::string& name, std::shared_ptr<const Locations> locations) {
    const Xrt& xrt = tracer_.xrt;
    const auto owner = context(1);
    Placement placement{index_of_device(xrt.device_of_context(handle(1)).get())};
    if (locations) {
      if (!owner->design()) {
        owner->set_design(std::make_shared<const Design>(find_design(xrt, handle(1))));
      }
      placement.columns = xrt.partition_size(handle(1));
      placement.design = *owner->design();
    }
    objects_.kernels.put(handle(0),
                         owner->kernel(name, std::move(locations), std::move(placement)));
  }

  std::shared_ptr<Kernel> plain_kernel(const std::string& name, const void* device) {
    const auto index = index_of_device(device);
    return objects_.device_contexts.of(index).kernel(name, nullptr, {index});
  }

  // XRT makes some objects itself, such as the clones of a run.
  std::shared_ptr<Run> new_run(std::shared_ptr<Kernel> kernel) {
    return std::make_shared<Run>(kernel ? std::move(kernel)
                                        : plain_kernel("unknown XRT kernel", nullptr));
  }

  std::shared_ptr<Run> new_c_run() {
    return new_run(objects_.kernels.find(objects_.c_handles.find(pointer(0))));
  }

  std::shared_ptr<Run> run_of(const Handle& run) {
    return objects_.runs.find_or(run, [&] { return new_run(nullptr); });
  }

  void add_run() {
    const auto run = new_run(objects_.kernels.find(handle(1)));
    objects_.runs.put(handle(0), run);
    const auto session = run->kernel()->is_amd_tooling() ? nullptr : tracer_.session();
    if (const auto profile = session ? session->profile_of(run->kernel()) : nullptr) {
      try {
        run->arm(tracer_.xrt, handle(0), profile->single_script());
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // Its start tries again, and reports.
      }
    }
  }

  std::shared_ptr<RunList> list() {
    return objects_.lists.find_or(handle(0), [] { return std::make_shared<RunList>(); });
  }

  aie_word add_to_list() {
    const Handle run = handle(1);  // One overload moves from it.
    const aie_word result = forward();
    tracer_.quietly([&] { list()->add(run, run_of(run)); });
    return result;
  }

  // ---- Starts ----

  [[nodiscard]] bool is_on_list() const {
    return call_.role == AIE_LIST_EXECUTE || call_.role == AIE_LIST_WAIT ||
           call_.role == AIE_LIST_STATE || call_.role == AIE_LIST_POLL;
  }

  [[nodiscard]] bool is_c_api() const { return call_.role >= AIE_C_DEVICE_FROM_INDEX; }

  std::vector<RunHandle> runs_to_start() {
    if (is_on_list()) {
      return list()->runs();
    }
    if (call_.role == AIE_C_KERNEL_RUN) {
      return {{nullptr, new_c_run()}};
    }
    if (is_c_api()) {
      return {{nullptr, run_of(objects_.c_handles.find(pointer(0)))}};
    }
    return {{handle(0), run_of(handle(0))}};
  }

  aie_word start(const char* name) {
    std::vector<RunHandle> runs;
    std::shared_ptr<Launch> launch;
    tracer_.quietly([&] {
      runs = runs_to_start();
      launch = std::make_shared<Launch>(tracer_.session(), tracer_.xrt, runs);
      launch->enter();
    });
    if (!launch) {
      return forward();
    }
    OnUnwind undo([&](bool /*thrown*/) { tracer_.quietly([&] { launch->failed_to_start(); }); });
    const aie_word result = forward();
    if ((call_.role == AIE_C_RUN_START && static_cast<int>(result) != 0) ||
        (call_.role == AIE_C_KERNEL_RUN && result == 0)) {
      return result;
    }
    undo.dismiss();
    tracer_.quietly([&] {
      launch->started(name);
      if (is_on_list()) {
        return list()->set_launch(std::move(launch));
      }
      if (call_.role == AIE_C_KERNEL_RUN) {
        objects_.runs.put(objects_.c_handles.open(reinterpret_cast<void*>(result)), runs[0].run);
      }
      runs[0].run->set_launch(std::move(launch));
    });
    return result;
  }

  // ---- Waits and polls ----

  std::shared_ptr<Launch> watched_launch() {
    std::shared_ptr<LaunchSlot> slot;
    if (is_on_list()) {
      slot = objects_.lists.find(handle(0));
    } else {
      slot = objects_.runs.find(is_c_api() ? objects_.c_handles.find(pointer(0)) : handle(0));
    }
    return slot ? slot->launch() : nullptr;
  }

  [[nodiscard]] Sighting after_return(std::uint32_t result) const {
    const auto by_state = [&](bool wrote_results, bool can_time_out) {
      const bool timed_out = can_time_out && result == state_timeout;
      return Sighting{is_final(result) && !timed_out, wrote_results, {result}};
    };
    switch (call_.role) {
      case AIE_RUN_WAIT:
        return by_state(true, reference<std::chrono::milliseconds>(1).count() != 0);
      case AIE_C_RUN_WAIT_FOR:
        return by_state(true, number(1) != 0);
      case AIE_C_RUN_WAIT:
        return by_state(true, false);
      case AIE_RUN_WAIT2:
      case AIE_LIST_WAIT:
        return {static_cast<std::cv_status>(result) == std::cv_status::no_timeout,
                true,
                {state_completed}};
      // A list that is polled and found complete waits for itself.
      case AIE_LIST_POLL:
        return {result != 0, result != 0, {state_completed}};
      case AIE_LIST_STATE:
        return is_final(result) && result != state_completed ? after_failure()
                                                             : by_state(is_final(result), false);
      default:
        return by_state(false, false);
    }
  }

  [[nodiscard]] Sighting after_failure() const {
    if (!is_on_list()) {
      const std::uint32_t state = is_c_api() ? 0 : tracer_.xrt.state(handle(0));
      return {is_final(state), true, {state}};
    }
    Sighting sighting{true, true};
    for (const RunHandle& member : objects_.lists.find(handle(0))->runs()) {
      if (!member.run->kernel()->is_amd_tooling()) {
        const std::uint32_t state = tracer_.xrt.state(member.handle);
        sighting.states.push_back(is_final(state) ? state : 0);
      }
    }
    sighting.states.push_back(0);
    return sighting;
  }

  // Polls have no name, and leave no slice of their own.
  aie_word watch(const char* name) {
    std::shared_ptr<Launch> launch;
    tracer_.quietly([&] { launch = watched_launch(); });
    if (!launch) {
      return forward();
    }
    const std::uint64_t entered = now();
    const auto report = [&](auto sight) {
      tracer_.quietly([&] {
        const std::uint64_t returned = now();
        if (const auto session = name != nullptr ? tracer_.session() : nullptr) {
          session->emitter().call(name, entered);
        }
        std::exchange(launch, nullptr)->observe(sight(), returned);
      });
    };
    OnUnwind failure(
        [&](bool thrown) { report([&] { return thrown ? after_failure() : Sighting{}; }); });
    const aie_word result = forward();
    failure.dismiss();
    report([&] { return after_return(static_cast<std::uint32_t>(result)); });
    return result;
  }

  Tracer& tracer_;
  Objects& objects_;
  const aie_call& call_;
};

}  // namespace

aie_word intercept(Tracer& tracer, const aie_call& call) { return Hook(tracer, call).run(); }

}  // namespace tracebay::aie
