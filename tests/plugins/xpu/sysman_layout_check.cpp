// Compiles only if the plugin's declarations agree with Level Zero's headers.
#include <level_zero/zes_api.h>

#include <cstddef>

#include "plugins/xpu/sysman_records.hpp"

using namespace tracebay::xpu;

#define SAME(Ours, ours, Theirs, theirs)                            \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs) && sizeof(Ours) >= sizeof(Theirs))

template <typename Ours, typename Theirs>
struct Placed {
  SAME(Ours, place.on_tile, Theirs, onSubdevice);
  SAME(Ours, place.tile, Theirs, subdeviceId);
};
template struct Placed<SensorProperties, zes_freq_properties_t>;
template struct Placed<SensorProperties, zes_temp_properties_t>;
template struct Placed<SensorProperties, zes_mem_properties_t>;
template struct Placed<PowerProperties, zes_power_properties_t>;

SAME(SensorProperties, type, zes_freq_properties_t, type);
SAME(SensorProperties, type, zes_temp_properties_t, type);
SAME(FrequencyState, actual, zes_freq_state_t, actual);
SAME(MemoryState, free, zes_mem_state_t, free);
SAME(MemoryState, size, zes_mem_state_t, size);
