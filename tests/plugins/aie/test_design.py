"""What comes from the design: its clock, its geometry, and its PLIO ports.

In a microsecond, the stand-in's PLIO channels 0, 1 and 2 run for 70, 30 and 10 cycles.
"""

import json

import pytest
from support.aie import record, work_folder

FIRST = "aie_runtime_control0.asm:8-22"
TITLE = "AIE layers of DPU, context 0"
CORES = {"aie_tile": "compute_io_bound"}
TRACE_METADATA, METADATA = "XRT_STANDIN_SECTION_35", "XRT_STANDIN_SECTION_25"


def metadata(mhz=2000, **geometry):
    design = {"DeviceData": {"AIEFrequency": mhz}, "driver_config": geometry}
    return json.dumps({"aie_metadata": design}, separators=(",", ":"))


def layer_us(seen):
    return seen.tables[TITLE][0]["est. us"]


def write_plio_ports(tracebay, *ports):
    plios = [{"column": str(column), "channel": str(channel)} for column, channel in ports]
    (work_folder(tracebay) / "plip_info.json").write_text(json.dumps({"plios": plios}))


@pytest.mark.parametrize(
    ("arguments", "env", "microseconds"),
    [
        ("", {}, 1),
        ("", {METADATA: metadata()}, 0.5),
        ("", {METADATA: metadata(), TRACE_METADATA: metadata(4000)}, 0.25),
        (f"flow=full metadata={metadata()}", {}, 0.5),
        (f"flow=add_config metadata={metadata()}", {}, 0.5),
        ("flow=full", {}, 0.125),
    ],
    ids=["none", "xclbin", "trace_section", "elf", "added_elf", "file"],
)
def test_the_clock_is_the_designs(tracebay, arguments, env, microseconds):
    """The file counts only for a design that has neither an xclbin nor metadata in its ELF."""
    (work_folder(tracebay) / "aie_trace_config.json").write_text(metadata(8000))
    seen = record(tracebay, f"count=1 scale=1000 {arguments}", CORES, env)
    (rows,) = seen.tables.values()
    assert (rows[0]["est. us"], seen.warnings) == (1000 * microseconds, [])
    assert float(seen.layers(FIRST)[0]["dur"]) == pytest.approx(1000 * microseconds, rel=0.01)


def test_the_users_clock_beats_the_designs(tracebay):
    seen = record(tracebay, "count=1", {**CORES, "clock_mhz": 1000}, {METADATA: metadata()})
    assert layer_us(seen) == 1


def test_addresses_follow_the_designs_geometry(tracebay):
    rows = {"mem_tile_row_start": 2, "mem_tile_num_rows": 3, "aie_tile_row_start": 5}
    settings = {**CORES, "interface_tile": "1:ddr_bandwidth"}
    settings |= {"mem_tile": "1:output_channels_details;memory_conflicts"}
    settings |= {"memory_tile_conflict_points": "{2,4:0}"}
    env = {METADATA: metadata(column_shift=28, row_shift=24, **rows)}
    seen = record(tracebay, "count=1", settings, env)
    tiles = {write[12:17] for write in seen.script(0).writes}
    assert tiles == {"00100", "00050", "00060", "00120", "00240"}
    assert (seen.tables[TITLE][0]["verdict"], seen.warnings) == ("IO-bound", [])


def test_nothing_is_written_to_a_geometry_that_does_not_fit(tracebay):
    seen = record(tracebay, env={METADATA: metadata(column_shift=23, row_shift=18)})
    assert seen.warned("do not fit aie2ps")
    assert (len(seen.runs), seen.files) == (4, [])


def test_unreadable_metadata_leaves_the_defaults(tracebay):
    seen = record(tracebay, "count=1", CORES, {METADATA: '{"aie_metadata": {'})
    assert seen.warned("defaults take its place: malformed JSON")
    assert layer_us(seen) == 1


def test_plio_read_bandwidth(tracebay):
    write_plio_ports(tracebay, (1, 0), (1, 1), (2, 2))
    settings = {**CORES, "interface_tile": "plio_read_bandwidth;all:ddr_bandwidth"}
    seen = record(tracebay, "count=1", settings)
    figures = seen.layers(FIRST)[0]["args"]
    assert (figures["plio_read_bytes"], figures["plio_read_stall"]) == (8 * 110, 11)
    assert figures["plio_packet_cycles"] == 77 + 11
    assert figures["read_bytes"] == 2 * 6000  # Columns 0 and 3.
    chart = seen.trace.select(ph="C", name="PLIO GB/s, context 0 uC 0")
    assert [float(point["args"]["read"]) for point in chart] == [0.88, 0.88, 0]
    table = seen.tables[TITLE]
    assert (float(table[0]["PLIO GB/s"]), table[2]["PLIO GB/s"]) == (0.88, None)
    assert "bank conflict" not in table[0]
    assert seen.warnings == []


def test_plio_without_its_file(tracebay):
    seen = record(tracebay, "count=1", {**CORES, "interface_tile": "plio_read_bandwidth"})
    assert seen.warned("plip_info.json in the working folder: cannot open it")
    assert seen.tables[TITLE][0]["verdict"] == "IO-bound"


def test_every_set_at_once_loses_no_figure(tracebay):
    """That is one more than a layer has room for."""
    write_plio_ports(tracebay, (2, 0))
    sets = "0:detailed_ddr_read_bandwidth;1:detailed_ddr_write_bandwidth;plio_read_bandwidth"
    settings = {**CORES, "interface_tile": f"{sets};3:peak_read_bandwidth;4:peak_write_bandwidth"}
    settings |= {"mem_tile": "output_channels_details;memory_conflicts"}
    settings |= {"memory_tile_conflict_points": "{all:1}"}
    seen = record(tracebay, "count=1 elf=one_uc", settings)
    assert seen.warned("its last figures are only on counter tracks")
    (layer,) = seen.layers()
    assert (layer["args"]["plio_read_stall"], "plio_packet_cycles" in layer["args"]) == (7, False)
    cycles = seen.trace.select(ph="C", name="PLIO cycles, context 0 uC 0")
    assert cycles[0]["args"] == {"plio_read_stall": 7, "plio_packet_cycles": 77}
    assert (seen.tables[TITLE][0]["bank conflict"], seen.lost) == (16 * 2, {})
