/* Sysman, as zesInit offers it. Each GPU is a card with the sensors below, or with STAND_IN_TILES
 * a tile of the first card. STAND_IN_NO_TEMPERATURE denies the temperature, as Intel's driver does
 * to users who may not read it.
 */
#include <level_zero/zes_ddi.h>
#include <stdlib.h>

#include "driver.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Under another name in C, since newer headers declare some of these with other types. */
#define SYSMAN_TABLE(Name, Table)                                                        \
  DRIVER_EXPORT ze_result_t fill_##Name(ze_api_version_t,                                \
                                        Table*) __asm__("zesGet" #Name "ProcAddrTable"); \
  ze_result_t fill_##Name(ze_api_version_t version, Table* table)
/* NOLINTEND(bugprone-macro-parentheses) */

enum quantity { FREQUENCY, POWER, TEMPERATURE, MEMORY };
enum { WHOLE_CARD = -1 };

static const struct sensor {
  uint32_t card;
  enum quantity quantity;
  int type;
  int tile;
  uint64_t value;
} sensors[] = {
    {0, FREQUENCY, ZES_FREQ_DOMAIN_MEMORY, 0, 3200},
    {0, FREQUENCY, ZES_FREQ_DOMAIN_GPU, 0, 1600},
    {0, FREQUENCY, ZES_FREQ_DOMAIN_GPU, 1, 1400},
    {0, POWER, 0, WHOLE_CARD, 300},
    {0, POWER, 0, WHOLE_CARD, 280}, /* The package, which is a part of the card. */
    {0, POWER, 0, 0, 130},
    {0, POWER, 0, 1, 120},
    {0, TEMPERATURE, ZES_TEMP_SENSORS_MEMORY, 0, 90},
    {0, TEMPERATURE, ZES_TEMP_SENSORS_GPU, 0, 61},
    {0, TEMPERATURE, ZES_TEMP_SENSORS_GPU, 1, 64},
    {0, MEMORY, 0, 0, 5ULL << 30},
    {0, MEMORY, 0, 1, 1ULL << 30},
    {1, FREQUENCY, ZES_FREQ_DOMAIN_GPU, WHOLE_CARD, 0}, /* Not known. */
    {1, POWER, 0, WHOLE_CARD, 45},
    {1, TEMPERATURE, ZES_TEMP_SENSORS_GLOBAL, WHOLE_CARD, 50},
};

/* Not the core's handles, which may not be passed here. */
static struct card {
  uint32_t marker;
  uint32_t index;
} cards[] = {{0xCA4D, 0}, {0xCA4D, 1}};

DRIVER_EXPORT _Atomic int stand_in_sysman_starts;

static ze_result_t start_sysman(uint32_t flags) {
  log_start();
  ++stand_in_sysman_starts;
  return ZE_RESULT_SUCCESS;
}

SYSMAN_TABLE(Global, void) {
  fill_slot(table, version, 5, 0, (any_function)start_sysman);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t get_sysman_drivers(uint32_t* count, void** drivers) {
  if (drivers && *count) {
    *drivers = cards;
  }
  *count = 1;
  return stand_in_sysman_starts ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

SYSMAN_TABLE(Driver, zes_driver_dditable_t) {
  fill_slot(table, version, 5, 2, (any_function)get_sysman_drivers);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t find_card(void* driver, ze_device_uuid_t uuid, struct card** card,
                             ze_bool_t* is_tile, uint32_t* tile) {
  const uint32_t index = uuid.id[15] - 0xA0U;
  *is_tile = getenv("STAND_IN_TILES") != NULL;
  *card = &cards[*is_tile ? 0 : index];
  *tile = *is_tile ? index : 0;
  return ZE_RESULT_SUCCESS;
}

SYSMAN_TABLE(DriverExp, void) {
  fill_slot(table, version, 9, 0, (any_function)find_card);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t list_sensors(const struct card* card, enum quantity quantity, uint32_t* count,
                                const struct sensor** found) {
  if (card->marker != cards->marker) {
    abort();
  }
  *count = 0;
  for (size_t index = 0; index < sizeof sensors / sizeof *sensors; ++index) {
    if (sensors[index].card == card->index && sensors[index].quantity == quantity) {
      if (found) {
        found[*count] = &sensors[index];
      }
      ++*count;
    }
  }
  return ZE_RESULT_SUCCESS;
}

#define SET(slot, function) (slot) = (__typeof__(slot))(any_function)(function)

#define SENSORS(name, quantity, Properties, set_type)                                         \
  static ze_result_t list_##name(struct card* card, uint32_t* count,                          \
                                 const struct sensor** found) {                               \
    return list_sensors(card, quantity, count, found);                                        \
  }                                                                                           \
  static ze_result_t describe_##name(const struct sensor* sensor, Properties properties[]) {  \
    *properties = (Properties){properties->stype, .onSubdevice = sensor->tile != WHOLE_CARD,  \
                               .subdeviceId = sensor->tile > 0 ? (uint32_t)sensor->tile : 0}; \
    set_type;                                                                                 \
    return ZE_RESULT_SUCCESS;                                                                 \
  }

SENSORS(frequency, FREQUENCY, zes_freq_properties_t, properties->type = sensor->type)
SENSORS(power, POWER, zes_power_properties_t, properties->canControl = 1)
SENSORS(temperature, TEMPERATURE, zes_temp_properties_t, properties->type = sensor->type)
SENSORS(memory, MEMORY, zes_mem_properties_t, properties->location = ZES_MEM_LOC_DEVICE)

SYSMAN_TABLE(Device, zes_device_dditable_t) {
  SET(table->pfnEnumFrequencyDomains, list_frequency);
  SET(table->pfnEnumPowerDomains, list_power);
  SET(table->pfnEnumTemperatureSensors, list_temperature);
  SET(table->pfnEnumMemoryModules, list_memory);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t read_frequency(const struct sensor* sensor, zes_freq_state_t* state) {
  *state = (zes_freq_state_t){state->stype, .request = 2000,
                              .actual = sensor->value ? (double)sensor->value : -1};
  return state->stype == ZES_STRUCTURE_TYPE_FREQ_STATE ? ZE_RESULT_SUCCESS
                                                       : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

SYSMAN_TABLE(Frequency, zes_frequency_dditable_t) {
  SET(table->pfnGetProperties, describe_frequency);
  SET(table->pfnGetState, read_frequency);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t read_energy(const struct sensor* sensor, zes_power_energy_counter_t* counter) {
  counter->timestamp = device_time() / 1000;
  counter->energy = counter->timestamp * sensor->value;
  return ZE_RESULT_SUCCESS;
}

SYSMAN_TABLE(Power, zes_power_dditable_t) {
  SET(table->pfnGetProperties, describe_power);
  SET(table->pfnGetEnergyCounter, read_energy);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t read_temperature(const struct sensor* sensor, double* temperature) {
  *temperature = (double)sensor->value;
  return getenv("STAND_IN_NO_TEMPERATURE") ? ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
                                           : ZE_RESULT_SUCCESS;
}

SYSMAN_TABLE(Temperature, zes_temperature_dditable_t) {
  SET(table->pfnGetProperties, describe_temperature);
  SET(table->pfnGetState, read_temperature);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t read_memory(const struct sensor* sensor, zes_mem_state_t* state) {
  *state = (zes_mem_state_t){state->stype, .size = 64ULL << 30};
  state->free = state->size - sensor->value;
  return state->stype == ZES_STRUCTURE_TYPE_MEM_STATE ? ZE_RESULT_SUCCESS
                                                      : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

SYSMAN_TABLE(Memory, zes_memory_dditable_t) {
  SET(table->pfnGetProperties, describe_memory);
  SET(table->pfnGetState, read_memory);
  return ZE_RESULT_SUCCESS;
}
