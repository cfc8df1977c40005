// What we know of the program's XRT objects. It is kept with or without a session, since a session
// can start long after a model was loaded.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "dtrace/elf_reader.hpp"
#include "runs/run.hpp"
#include "xrt/xrt.hpp"

namespace tracebay::aie {

// A record for each live object. Watching the handle needs no hook on any destructor.
template <typename Record>
class Registry {
public:
  void put(const Handle& handle, std::shared_ptr<Record> record) {
    const std::scoped_lock lock(mutex_);
    put_locked(handle, std::move(record));
  }

  std::shared_ptr<Record> find(const Handle& handle) {
    const std::scoped_lock lock(mutex_);
    return find_locked(handle);
  }

  template <typename Make>
  std::shared_ptr<Record> find_or(const Handle& handle, Make make) {
    const std::scoped_lock lock(mutex_);
    auto record = find_locked(handle);
    if (!record) {
      record = make();
      put_locked(handle, record);
    }
    return record;
  }

  // Forgets the objects that are gone, and returns the records of the others.
  std::vector<std::shared_ptr<Record>> sweep() {
    const std::scoped_lock lock(mutex_);
    sweep_locked();
    std::vector<std::shared_ptr<Record>> records;
    records.reserve(entries_.size());
    for (const auto& [address, entry] : entries_) {
      records.push_back(entry.record);
    }
    return records;
  }

private:
  struct Entry {
    std::weak_ptr<void> owner;
    std::shared_ptr<Record> record;
  };

  std::shared_ptr<Record> find_locked(const Handle& handle) {
    const auto found = entries_.find(handle.get());
    return found != entries_.end() && !found->second.owner.expired() ? found->second.record
                                                                     : nullptr;
  }

  void put_locked(const Handle& handle, std::shared_ptr<Record> record) {
    entries_[handle.get()] = {handle, std::move(record)};
    if (entries_.size() >= next_sweep_) {
      sweep_locked();
    }
  }

  void sweep_locked() {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.owner.expired(); });
    next_sweep_ = (2 * entries_.size()) + 16;
  }

  std::mutex mutex_;
  std::unordered_map<const void*, Entry> entries_;
  std::size_t next_sweep_ = 0;
};

// Gives each open handle of XRT's C API an owner, so that registries can watch it like the others.
class OpenHandles {
public:
  Handle open(void* raw);
  Handle find(void* raw);
  void close(void* raw);

private:
  std::mutex mutex_;
  std::unordered_map<void*, Handle> handles_;
};

class Context {
public:
  void add_elf(std::shared_ptr<const ControlCode> elf);
  // Of a kernel in one of the full ELFs that were added. Null if none has it.
  std::shared_ptr<const Locations> locations_of(const std::string& name);
  // Null until it is set, unless an ELF brought it.
  std::shared_ptr<const Design> design();
  void set_design(std::shared_ptr<const Design> design);
  // Equal names with equal locations are one kernel, with one count of inferences.
  std::shared_ptr<Kernel> kernel(const std::string& name,
                                 std::shared_ptr<const Locations> locations, Placement placement);

private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const ControlCode>> elfs_;
  std::vector<std::shared_ptr<Kernel>> kernels_;
  std::shared_ptr<const Design> design_;
};

// XRT has no call that gives a device's index, so it is noted when the device is opened. `device`
// is XRT's implementation object, which is also the handle of the C API.
void note_device(const void* device, std::optional<std::uint32_t> index);
std::optional<std::uint32_t> index_of_device(const void* device);

// For kernels that were opened on a device, and runs whose construction was not seen.
class DeviceContexts {
public:
  Context& of(std::optional<std::uint32_t> device);

private:
  std::mutex mutex_;
  std::map<std::optional<std::uint32_t>, Context> contexts_;
};

struct Module {
  std::shared_ptr<const ControlCode> elf;
  std::string instance;  // Empty unless the module was made for one kernel of a full ELF.
};

class RunList : public LaunchSlot {
public:
  void add(const Handle& handle, std::shared_ptr<Run> run);
  void reset();
  std::vector<RunHandle> runs();

private:
  std::mutex mutex_;
  std::vector<std::pair<std::weak_ptr<void>, std::shared_ptr<Run>>> runs_;
};

struct Objects {
  Registry<const ControlCode> elfs;
  Registry<const Module> modules;
  Registry<Context> contexts;
  Registry<Kernel> kernels;
  Registry<Run> runs;
  Registry<RunList> lists;
  OpenHandles c_handles;
  DeviceContexts device_contexts;

  // Forgets what is gone, and returns the launches of what remains.
  std::vector<std::shared_ptr<Launch>> sweep();
};

}  // namespace tracebay::aie
