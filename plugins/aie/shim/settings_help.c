/* The settings that the backend reads. */
#include "shim/shim.h"

static const tracebay_setting_help settings[] = {
    {"interface_tile", "peak_read_bandwidth",
     "[COLUMNS:]SET[:CHANNELS], several joined by ';'. The sets are ddr_bandwidth, "
     "peak_read_bandwidth, peak_write_bandwidth, detailed_ddr_read_bandwidth, "
     "detailed_ddr_write_bandwidth, plio_read_bandwidth and off."},
    {"aie_tile", "off", "compute_io_bound measures one core, and gives each layer a verdict."},
    {"mem_tile", "off",
     "[COLUMNS:]output_channels_details[:CHANNEL], input_ports or memory_conflicts, several joined "
     "by ';'."},
    {"memory_tile_input_ports", NULL, "The ports of input_ports, such as {0,1:1},{2,1:2}."},
    {"memory_tile_conflict_points", NULL,
     "The tiles and banks of memory_conflicts, such as {1,1:all},{5,2:3} or {all:0}."},
    {"profile_runs", NULL,
     "A list with the three tile keys for each of several inferences; or compute_io_bound, which "
     "stands for four."},
    {"start_inference", "0", "The inference that gets the first entry of profile_runs."},
    {"control_instrumentation", NULL, "An object with the keys above, as AMD's tools take them."},
    {"clock_mhz", "the design's, or 1000", "The clock of the AI Engines, in MHz."},
};

const tracebay_settings_extension aie_settings_help = {
    .size = sizeof aie_settings_help,
    .settings = settings,
    .setting_count = sizeof settings / sizeof settings[0]};
