#include "core/trace/analysis/counters/throttling.hpp"

#include <cmath>
#include <numeric>

#include "core/support/text.hpp"
#include "core/trace/analysis/text_table.hpp"
#include "core/trace/timeline/counters.hpp"

namespace tracebay::analysis {
namespace {

// The names that docs/writing-a-plugin.md asks of every vendor.
constexpr std::string_view reasons_counter = "Throttled";
constexpr std::string_view clocks_counter = "Clocks";
constexpr std::array<std::string_view, 2> clock_fields{"SM", "core"};
constexpr std::array<std::string_view, 2> max_clock_fields{"SM max", "core max"};
constexpr std::string_view identity_property = "uuid";

// Samples that stop, as in a pause, say nothing of what follows.
constexpr std::int64_t sample_life = 1'000'000'000;
constexpr std::size_t max_reasons = 32;
constexpr std::size_t sample_memory = std::size_t{32} << 10U;

// One backend may record a device's work, and another its state.
bool are_twins(const timeline::Device& a, const timeline::Device& b) {
  const auto identity = [](const timeline::Device& device) {
    const auto found =
        std::ranges::find(device.properties, identity_property, &timeline::Property::key);
    return found != device.properties.end() ? trimmed_lower(found->json) : "";
  };
  if (!identity(a).empty() && !identity(b).empty()) {
    return identity(a) == identity(b);
  }
  return a.source != b.source && !a.label.empty() && a.label == b.label;
}

// From the first period past the warm-up to the end of the last.
std::pair<std::int64_t, std::int64_t> steady_times(const Course& course) {
  std::pair<std::int64_t, std::int64_t> times{INT64_MAX, INT64_MIN};
  for (const Period& period : course.periods) {
    if (period.is_past_warm_up()) {
      times = {std::min(times.first, course.has_steps ? period.start : period.host_start),
               std::max(times.second,
                        course.has_steps ? period.start + period.time.span : period.host_end)};
    }
  }
  return times;
}

struct ThrottledTime {
  double lost = 0;
  std::int64_t busy = 0;
  std::int64_t without_clocks = 0;
  double max_mhz = 0;
  std::array<std::int64_t, max_reasons> by_reason{};

  [[nodiscard]] std::vector<std::string> reasons(const std::vector<std::string>& names) const {
    std::vector<std::size_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t reason) { return by_reason[reason] == 0; });
    std::ranges::stable_sort(order, std::greater(), [&](auto reason) { return by_reason[reason]; });
    std::vector<std::string> held(order.size());
    std::ranges::transform(order, held.begin(), [&](auto reason) { return names[reason]; });
    return held;
  }
};

}  // namespace

std::uint32_t ThrottleTally::bit_of(std::string_view reason) {
  auto index = static_cast<std::size_t>(std::ranges::find(reasons_, reason) - reasons_.begin());
  if (index == max_reasons) {
    reasons_[--index] = "others";
  } else if (index == reasons_.size()) {
    reasons_.emplace_back(reason);
  }
  return 1U << index;
}

void ThrottleTally::add_sample(const timeline::Event& event) {
  const bool has_reasons = event.name == reasons_counter;
  if (!event.on_device() || (!has_reasons && event.name != clocks_counter)) {
    return;
  }
  Sample sample{event.start};
  for (const timeline::Arg& arg : event.args) {
    const std::optional<double> value = timeline::series_value(arg);
    if (value && has_reasons) {
      const std::uint32_t bit = bit_of(arg.key.text());
      sample.told |= bit;
      sample.holding |= *value != 0 ? bit : 0;
    } else if (value && std::ranges::count(clock_fields, arg.key.text()) != 0) {
      sample.mhz = *value;
    } else if (value && std::ranges::count(max_clock_fields, arg.key.text()) != 0) {
      sample.max_mhz = *value;
    }
  }
  const std::uint32_t own = processes_.device_of(event);
  const auto [twins, is_new] = twins_.try_emplace(own);
  const std::vector<timeline::Device>& devices = processes_.info().devices;
  for (std::uint32_t other = 0; is_new && other < devices.size(); ++other) {
    if (other == own || (processes_.process_of(other) == processes_.process_of(own) &&
                         are_twins(devices[own], devices[other]))) {
      twins->second.push_back(other);
      watches_.try_emplace(other, Watch{timeline::Sorter<Sample>(spill_, sample_memory)});
    }
  }
  for (const std::uint32_t device : twins->second) {
    watches_.at(device).samples.push(sample);
  }
}

void ThrottleTally::begin_sweep() {
  for (auto& [device, watch] : watches_) {
    watch.samples.rewind();
  }
}

void ThrottleTally::add_busy(std::uint32_t device, std::int64_t from, std::int64_t to) {
  auto& [samples, state] = watches_.at(device);
  while (from < to) {
    for (; samples.peek() != nullptr && samples.peek()->time <= from; samples.pop()) {
      const Sample& sample = *samples.peek();
      state.time = sample.told != 0 ? sample.time : state.time;
      state.holding = (state.holding & ~sample.told) | sample.holding;
      state.mhz = sample.mhz > 0 ? sample.mhz : state.mhz;
      state.max_mhz = sample.max_mhz > 0 ? sample.max_mhz : state.max_mhz;
    }
    const std::int64_t until = samples.peek() != nullptr ? std::min(to, samples.peek()->time) : to;
    if (const std::int64_t end = std::min(until, state.time + sample_life);
        state.holding != 0 && end > from) {
      stretches_.push({from, end, state, device});
    }
    from = until;
  }
}

void ThrottleTally::finish(std::vector<Course>& courses, std::vector<std::string>& notices) {
  if (stretches_.empty()) {
    return;
  }
  std::vector<std::pair<std::int64_t, std::int64_t>> steady(courses.size());
  std::ranges::transform(courses, steady.begin(), steady_times);
  std::map<std::uint32_t, ThrottledTime> times;
  for (stretches_.rewind(); const Stretch* stretch = stretches_.peek(); stretches_.pop()) {
    const auto [first, last] = steady[processes_.process_of(stretch->device)];
    if (stretch->to <= first || stretch->from >= last) {
      continue;
    }
    const std::int64_t length = std::min(stretch->to, last) - std::max(stretch->from, first);
    const Sample& state = stretch->state;
    ThrottledTime& time = times[stretch->device];
    if (state.mhz == 0 || state.max_mhz == 0) {
      time.without_clocks += length;
    } else {
      time.busy += length;
      time.lost += static_cast<double>(length) * std::max(1 - state.mhz / state.max_mhz, 0.0);
      time.max_mhz = std::max(time.max_mhz, state.max_mhz);
    }
    for (std::size_t reason = 0; reason < reasons_.size(); ++reason) {
      time.by_reason[reason] += (state.holding >> reason & 1U) != 0 ? length : 0;
    }
  }
  for (const auto& [device, time] : times) {
    const std::string label = label_of(processes_.info().devices[device]);
    Throttling& worst = courses[processes_.process_of(device)].throttling;
    if (const std::int64_t lost = std::llround(time.lost); lost > worst.lost) {
      worst = {lost, time.busy, label, time.reasons(reasons_), time.max_mhz};
    } else if (time.busy == 0 && time.without_clocks != 0) {
      notices.push_back(concat(label, " was throttled for ", time_text(time.without_clocks),
                               " of its work (", join(time.reasons(reasons_), ", "),
                               "), but has no clock rates that say what that cost"));
    }
  }
}

}  // namespace tracebay::analysis
