"""tracebay.torch from the wheel, in stock PyTorch. A program runs once, for many profiles."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import pytest
from support import aiu
from support.product import Trace
from support.puppet import puppet_environment

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

VERSIONS = ["oldest", "newest"]
ENABLE = "import tracebay.torch; tracebay.torch.enable(backends='none')"
COUNTING_COMPILER = """#!/bin/sh
echo run >> "$0.log"
exec c++ -Wall -Wextra -Wshadow -Werror "$@"
"""


class Profile(Trace):
    def __init__(self, folder, name):
        super().__init__(folder / f"{name}.json")
        self.averages = json.loads((folder / f"{name}.averages").read_text())

    def device_time(self, operator, which="total"):
        return pytest.approx(self.averages["operators"][operator][which], abs=0.01)

    def work(self):
        return [*self.slices("kernel"), *self.slices("gpu_memcpy"), *self.slices("gpu_memset")]

    def counts(self):
        return {row["backend"]: row for row in self.json["tracebay"]["backends"]}

    def arrows(self):
        """The names at both ends of each arrow."""
        slices = [e for e in self.select(ph="X") if "correlation" in e.get("args", {})]
        names = {(e["pid"], e["tid"], e["ts"]): e["name"] for e in slices}
        starts = {}
        for start in self.select(ph="s", cat="ac2g"):
            assert start["id"] not in starts
            starts[start["id"]] = start
        return [
            tuple(names[e["pid"], e["tid"], e["ts"]] for e in (starts[end["id"]], end))
            for end in self.select(ph="f", cat="ac2g")
        ]


def duration(events):
    return float(sum(event["dur"] for event in events))


class Torch:
    """One installed PyTorch, with the wheel and a filled cache."""

    def __init__(self, version, peer, once, package, programs):
        self.version, self.once, self.programs = version, once, programs
        self.python = peer(f"torch-{version}") / "bin/python"
        self.package = package
        self.cache = once(f"bridge-{version}", self._start_ranks)

    def _start_ranks(self, runner):
        compiler = runner.folder / "compiler"
        compiler.write_text(COUNTING_COMPILER)
        compiler.chmod(0o755)
        env = {"PYTHONPATH": self.package, "XDG_CACHE_HOME": runner.folder, "CXX": compiler}
        ranks = range(3 if self.version == "oldest" else 1)
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: runner.execute(self.python, "-c", ENABLE, env=env), ranks))

    def environment(self, *others):
        """Search paths are joined. There is no compiler, so the cache must serve."""
        env = {"PYTHONPATH": str(self.package), "XDG_CACHE_HOME": self.cache, "CXX": "/absent"}
        for key, value in (item for other in others for item in other.items()):
            env[key] = f"{env[key]}:{value}" if key.endswith("PATH") and key in env else value
        return env

    def results(self, program, *arguments, stand_ins=False):
        def fill(runner):
            extra = [aiu.install(runner.folder, preload=False), puppet_environment()] * stand_ins
            env = self.environment(*extra)
            result = runner.execute(self.python, self.programs / program, *arguments, env=env)
            (runner.folder / "stderr").write_text(result.stderr)

        return self.once(f"{program}-{self.version}", fill)


@pytest.fixture(scope="module")
def torch_of(peer, once, installed_package, programs):
    return lambda version: Torch(version, peer, once, installed_package, programs)


@pytest.fixture(scope="module", params=VERSIONS)
def opencl(request, torch_of):
    order = {"oldest": "tracebay-first", "newest": "torch-first"}[request.param]
    return torch_of(request.param).results("torch_opencl.py", order)


@pytest.fixture(scope="module", params=VERSIONS)
def records(request, torch_of):
    return torch_of(request.param).results("torch_records.py", stand_ins=True)


def test_ranks_that_start_together_compile_once(torch_of):
    cache = torch_of("oldest").cache
    assert (cache / "compiler.log").read_text() == "run\n"
    # Another test leaves the lock of a version that it pretends to be.
    kept = [path for path in (cache / "tracebay/torch").iterdir() if "-2.11." not in path.name]
    assert sorted(path.suffix for path in kept) == [".lock", ".so"]


def test_opencl_work_is_under_the_operator_that_launched_it(opencl):
    profile = Profile(opencl, "default")
    kernels, copies = profile.slices("kernel"), profile.slices("gpu_memcpy")
    assert [event["name"] for event in kernels] == ["scale"] * 5
    assert [event["args"]["bytes"] for event in copies] == [16384] * 6
    operators = [e["args"]["External id"] for e in profile.slices("cpu_op", name="demo::scale")]
    assert [event["args"]["External id"] for event in kernels[:3]] == operators
    assert "External id" not in kernels[4]["args"]

    inside = duration(kernels[:3] + copies)
    assert inside > 0
    assert profile.device_time("demo::scale", "self") == inside
    assert profile.device_time("outer") == inside
    assert profile.device_time("direct", "self") == duration(kernels[3:4])
    assert profile.device_time("aten::ones") == 0
    assert "Self TRACEBAY" in profile.averages["table"]


def test_each_launch_has_its_arrow(opencl):
    arrows = Profile(opencl, "default").arrows()
    assert len(arrows) == 11
    assert arrows.count(("clEnqueueNDRangeKernel", "scale")) == 5


def test_annotations_are_mirrored_on_the_device(opencl):
    profile = Profile(opencl, "default")
    for name in ["outer", "inner"]:
        spans = profile.slices("gpu_user_annotation", name=name)
        inside = [
            sum(span["ts"] <= e["ts"] < span["ts"] + span["dur"] for e in profile.work())
            for span in spans
        ]
        assert inside == [3, 3, 3]


def test_the_activities_asked_for_decide_what_is_traced(opencl):
    both, device, cpu = (Profile(opencl, name) for name in ["both", "device", "cpu"])
    assert len(both.work()) == len(device.work()) == 3
    assert both.device_time("demo::scale") == duration(both.work())
    for untraced in [cpu, Profile(opencl, "disabled")]:
        assert untraced.slices("cpu_op", name="demo::scale")
        assert untraced.work() == [] and "tracebay" not in untraced.json


def test_each_cycle_of_a_schedule_has_its_own_work(opencl):
    for end in [4, 8]:
        profile = Profile(opencl, f"until{end}")
        assert len(profile.slices("kernel")) == 2
        steps = [event["name"] for event in profile.slices("gpu_user_annotation")]
        assert steps == [f"ProfilerStep#{end - 2}", f"ProfilerStep#{end - 1}"]


def test_training_with_forked_workers_and_other_threads_is_unharmed(opencl):
    profile = Profile(opencl, "training")
    assert len(profile.slices("kernel")) == 2
    assert profile.device_time("waiting") == 0
    assert profile.device_time("demo::scale") != 0


def test_a_failure_is_reported_and_does_not_raise(opencl):
    profile = Profile(opencl, "busy")
    assert profile.work() == []
    assert unquote(profile.json["tracebay"]["error"]) in (opencl / "stderr").read_text()


def test_aiu_kernels_are_under_their_operators(records):
    profile = Profile(records, "aiu")
    assert profile.device_time("demo::run", "self") == 300
    assert profile.device_time("layer") == 300
    assert profile.arrows() == [("aiuLaunchControlBlocks", "mm")] * 6
    assert [event["args"]["bytes"] for event in profile.slices("gpu_memcpy")] == [4096]
    assert profile.counts()["aiu"]["state"] == "attached"


def test_ids_collide_neither_with_each_other_nor_with_operators(records):
    profile = Profile(records, "ids")
    assert len(profile.slices("privateuse1_runtime", name="unlinked")) == 2998
    assert profile.device_time("demo::run") == 150
    assert profile.device_time("unlinked") == 0
    assert [work for _, work in profile.arrows()] == ["work"] * 3
    assert len({event["args"]["correlation"] for event in profile.work()}) == 3
    assert "flow" not in (records / "stderr").read_text()


def test_every_device_is_named(records):
    profile = Profile(records, "ids")
    devices = {event["pid"] for event in profile.work()}
    names = {e["pid"]: e["args"]["name"] for e in profile.select(name="process_name")}
    assert len(devices) == 3 and all("Puppet" in names[device] for device in devices)
    assert {entry["id"] for entry in profile.json["deviceProperties"]} == devices


def test_any_text_can_be_read_back(records):
    profile = Profile(records, "text")
    names = ['k<"a">', "C:\\x\n\t", "é 100%41 %", "bad\ufffd"]
    kernels = profile.slices("kernel")
    assert [unquote(event["name"]) for event in kernels] == names
    assert [unquote(event["args"]["%22key%22"]) for event in kernels] == names
    assert set(names) <= {unquote(key) for key in profile.averages["keys"]}
    [listed] = profile.select(name="list")
    assert [unquote(name) for name in listed["args"]["names"]] == names[:2]


def test_clocks_are_mapped_and_what_is_missing_is_counted(records):
    profile = Profile(records, "loss")
    monotonic, first, second = profile.slices("kernel")
    assert (monotonic["name"], first["name"], second["name"]) == ("monotonic", *["overlaps"] * 2)
    [span] = profile.slices("Trace", tid="PyTorch Profiler")
    assert span["ts"] <= monotonic["ts"] <= span["ts"] + span["dur"]
    assert first["tid"] != second["tid"]
    assert first["args"]["stream"] == second["args"]["stream"] == 7
    counts = profile.counts()
    assert (counts["puppet"]["left_out"], counts["puppet"]["dropped"]) == (2, 3)
    assert 'the "buffer" was full' in unquote(counts["puppet"]["message"])
    assert counts["host"]["not_shown"] == 1


def test_an_annotation_that_ends_elsewhere_takes_no_work_from_others(records):
    profile = Profile(records, "unbalanced")
    assert len(profile.work()) == 3
    assert profile.device_time("second", "self") == 50
    assert profile.device_time("first", "self") == 50


def test_backends_that_pytorch_drives_are_left_out(torch_of, tracebay, tmp_path, programs):
    torch = torch_of("newest")
    stand_in = aiu.install(tmp_path, preload=False)
    # Any library that calls libaiupti does for IBM's device package.
    client = tmp_path / "torch_spyre/_C.so"
    client.parent.mkdir()
    shutil.copy(Path(stand_in["TRACEBAY_PLUGIN_PATH"]) / "aiu.so", client)
    env = torch.environment(stand_in, puppet_environment())
    result = tracebay.execute(torch.python, programs / "torch_with_devices.py", client, env=env)

    assert set(Profile(tmp_path, "without_aiu_client").counts()) == {"host", "puppet", "aiu"}
    profile = Profile(tmp_path, "with_aiu_client")
    assert set(profile.counts()) == {"host", "puppet"}
    assert "aiu is left out" in result.stderr
    assert [event["pid"] for event in profile.work()] == [16]
    assert "Self SPYRE" in profile.averages["table"]


def test_a_profile_under_record_is_a_window_on_the_recording(torch_of, tracebay, programs):
    torch = torch_of("oldest")
    program = [torch.python, programs / "torch_recorded.py"]
    recording = tracebay.record(*program, backends="opencl", env=torch.environment())
    profile = Profile(tracebay.folder, "window")
    assert len(profile.work()) == 3
    assert profile.device_time("demo::scale") == duration(profile.work())
    kernels = recording.export().slices("kernel")
    assert ["External id" in event["args"] for event in kernels] == [False, True, False]


def test_what_prevents_the_bridge_is_named(torch_of, tracebay, tmp_path):
    script = """if True:
        import json, os, warnings, torch, tracebay.torch
        def attempt(version=torch.__version__, backends="none", **variables):
            torch.__version__ = version
            os.environ.update(variables)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                try:
                    tracebay.torch.enable(backends=backends)
                except tracebay.Error as error:
                    print(json.dumps(" ".join([*(str(w.message) for w in caught), str(error)])))
        attempt("2.9.1")
        attempt("2.15.0a0+git1234")
        attempt(backends="opencll")
        attempt("2.11.0")
        attempt(XDG_CACHE_HOME=os.getcwd(), CXX="c++ -fno-such-option")
        attempt(XDG_CACHE_HOME="/dev/null")
    """
    torch = torch_of("oldest")
    result = tracebay.execute(torch.python, "-c", script, env=torch.environment())
    older, newer, backend, uncached, broken, unwritable = map(
        json.loads, result.stdout.splitlines()
    )
    assert "2.10 to 2.14" in older and "2.9.1" in older
    assert "2.15.0a0" in newer
    assert "opencll" in backend
    assert "cannot run /absent" in uncached and "CXX" in uncached
    assert "cannot compile" in broken and "no-such-option" in broken
    assert "XDG_CACHE_HOME" in unwritable and "cannot compile" in unwritable
    assert [path.suffix for path in (tmp_path / "tracebay/torch").iterdir()] == [".lock"]
