"""The traps of living in another program's process."""

import os
import re
import shutil
import signal
import sys

import pytest
from support import puppet
from support.accounts import numbers
from support.peers import missing
from support.product import COMMAND, LIBRARY, LINK, PLUGINS, PREFIX, built, compile_program

pytestmark = pytest.mark.unsanitized


def test_nothing_of_ours_is_ever_unloaded(tracebay):
    script = f"""
import _ctypes, ctypes
library = ctypes.CDLL({str(LIBRARY)!r})
visit = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: 0)
assert library.tracebay_list_backends(visit, None) == 0
_ctypes.dlclose(library._handle)
print(open('/proc/self/maps').read())
"""
    (tracebay.folder / "plugins").mkdir()
    shutil.copy(built("tests/core/host/odd_plugins/plain.so"), tracebay.folder / "plugins")
    env = {"TRACEBAY_PLUGIN_PATH": "plugins"}
    maps = tracebay.execute(sys.executable, "-c", script, env=env).stdout
    assert "libtracebay.so" in maps
    assert "plain.so" in maps  # It is not linked with -z nodelete.


def test_a_plugins_symbols_stay_local_and_the_programs_do_not_displace_ours(tracebay):
    source = """
        #include <dlfcn.h>
        #include <cstdio>
        #include <cstdlib>
        #include <new>
        static int allocations;
        void* operator new(std::size_t size) { ++allocations; return std::malloc(size); }
        int main() {
          const char* error = dlerror();
          std::printf("%d %p %p\\n", allocations, error, dlsym(RTLD_DEFAULT, "puppet_host"));
        }
    """
    program = compile_program(tracebay, source, "-rdynamic")
    assert tracebay.record(program, env=puppet.puppet_environment()).stdout == "0 (nil) (nil)\n"


def test_a_programs_own_spdlog_is_left_alone(tracebay):
    source = """
        #include <spdlog/spdlog.h>
        #include <tracebay/tracebay.h>
        int main() {
          spdlog::set_level(spdlog::level::off);
          spdlog::register_logger(std::make_shared<spdlog::logger>("tracebay"));
          tracebay_session session;
          return tracebay_session_create(nullptr, &session);
        }
    """
    flags = tracebay.execute("pkg-config", "--cflags", "--libs", "spdlog").stdout.split()
    program = compile_program(tracebay, source, *LINK, *flags)
    result = tracebay.execute(program, env={"TRACEBAY_PLUGIN_PATH": "/absent"})
    assert result.stdout == ""
    assert result.stderr == "tracebay: warning: skipped /absent: No such file or directory\n"


def test_a_traced_process_gains_no_library_but_libc(tracebay):
    maps = tracebay.record("cat", "/proc/self/maps").stdout
    libraries = set(re.findall(r"(/\S+\.so[.\d]*)$", maps, re.MULTILINE))
    foreign = {os.path.basename(path) for path in libraries if not path.startswith(str(PREFIX))}
    assert {name for name in foreign if not name.startswith("ld-linux")} <= {
        "libc.so.6",
        "libm.so.6",
    }


def test_no_binary_needs_a_newer_libc_than_documented(tracebay):
    if tracebay.execute("getconf", "GNU_LIBC_VERSION").stdout != "glibc 2.36\n":
        missing("this is about a build on Debian 12")
    for binary in (COMMAND, LIBRARY, *PLUGINS.glob("*.so")):
        symbols = tracebay.execute("objdump", "-T", binary).stdout
        assert "GLIBCXX" not in symbols
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= 36, binary


def test_an_exception_from_a_visitor_ends_at_the_api(tracebay):
    source = """
        #include <tracebay/tracebay.h>
        #include <cstdio>
        int main() {
          const auto visit = [](void*, const tracebay_backend_info*) -> int32_t { throw 1; };
          std::printf("%d\\n", tracebay_list_backends(visit, nullptr));
        }
    """
    assert tracebay.execute(compile_program(tracebay, source, *LINK)).stdout == "-1\n"


def test_cancelling_a_thread_that_emits(tracebay):
    command = (built("tests/core/host/stress"), "cancel", 5)
    config = {"memory_budget_mb": 1}
    recording = tracebay.record(*command, config=config, env=puppet.puppet_environment())
    assert numbers(recording.export().select(name="work")) == sorted(list(range(10_000)) * 5)


def test_our_threads_take_no_signals_and_we_install_no_handler(tracebay):
    script = r"""
        import re
        def masks(task):
            status = Path(f'/proc/self/task/{task}/status').read_text()
            return [int(mask, 16) for mask in re.findall(r'Sig(?:Blk|Cgt):\s*(\w+)', status)]
        before = masks(os.getpid())
        with api.session():
            Puppet().burst(1)
            ours = [task for task in os.listdir('/proc/self/task') if int(task) != os.getpid()]
            print(*(masks(task)[0] for task in ours))
            libc_reserves = 3 << 31
            blocked, caught = masks(os.getpid())
            assert (blocked, caught & ~libc_reserves) == (before[0], before[1] & ~libc_reserves)
    """
    blocked = [int(mask) for mask in puppet.embed(tracebay, script).stdout.split()]
    assert len(blocked) == 3
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM, signal.SIGPROF):
        assert all(mask >> (number - 1) & 1 for mask in blocked)


def test_a_warning_into_a_broken_pipe_raises_no_signal(tracebay):
    script = """
        import signal
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        reader, writer = os.pipe()
        os.dup2(writer, 2); os.close(reader)
        with api.session():
            p = Puppet()
            p.host.log(p.sink, 2, b'nobody listens')
        print('alive')
    """
    assert puppet.embed(tracebay, script).stdout == "alive\n"


def test_a_backend_stops_before_its_vendors_exit_handler(tracebay):
    source = """
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <tracebay/plugin.h>
        static void* puppet;
        static void vendor_teardown(void) {
          char calls[8192];
          ((void (*)(char*))dlsym(puppet, "puppet_calls"))(calls);
          puts(calls);
        }
        int main(int argc, char** argv) {
          puppet = dlopen(argv[1], RTLD_NOW);
          atexit(vendor_teardown);
          const tracebay_host* (*host)(void) = dlsym(puppet, "puppet_host");
          tracebay_sink (*sink)(void) = dlsym(puppet, "puppet_sink");
          host()->set_state(sink(), TRACEBAY_OK, "");
        }
    """
    program = compile_program(tracebay, source, name="program.c")
    recording = tracebay.record(
        program,
        built("tests/core/host/puppet/puppet.so"),
        config={"puppet": {"armed": True}},
        env=puppet.puppet_environment(),
    )
    assert recording.stdout.split()[-1] == "stop"


def test_a_vendor_may_call_back_under_a_lock_that_its_flush_needs(tracebay):
    # Each call that the host makes into the puppet takes this lock, its hooks too.
    script = """
        import threading
        def vendor():
            for n in range(300):
                p.library.puppet_lock(True)
                p.host.set_state(p.sink, OK, None); p.host.log(p.sink, 1, b'x'); p.kernel(f'k{n}')
                p.library.puppet_lock(False)
        thread = threading.Thread(target=vendor); thread.start()
        while thread.is_alive():
            with api.session() as session, api.range('r'):
                pass
            api.must(api.session_destroy(session))
    """
    assert len(puppet.record(tracebay, script).export().slices("kernel")) == 300


def test_a_setuid_program_takes_no_plugin_or_output_from_its_environment(tracebay):
    if os.geteuid() != 0:
        missing("making a setuid program needs root")
    source = """
        #include <stdio.h>
        #include <sys/auxv.h>
        #include <tracebay/tracebay.h>
        static int32_t show(void* context, const tracebay_backend_info* backend) {
          return puts(backend->name) < 0;
        }
        int main(void) {
          printf("secure=%lu recording=%d\\n", getauxval(AT_SECURE), tracebay_is_recording());
          return tracebay_list_backends(show, NULL);
        }
    """
    program = compile_program(tracebay, source, *LINK, name="program.c")
    env = {**puppet.puppet_environment(), "TRACEBAY_OUTPUT": "c"}
    assert {"secure=0", "recording=1", "puppet"} <= set(
        tracebay.execute(program, env=env).stdout.split()
    )
    os.chown(program, 0, 65534)
    program.chmod(0o6755)
    words = tracebay.execute(program, env=env).stdout.split()
    assert {"secure=1", "recording=0", "opencl"} <= set(words)
    assert "puppet" not in words


def test_a_program_built_with_address_sanitizer_can_be_recorded(tracebay):
    source = '#include <stdio.h>\nint main(void) { puts("ran"); }'
    program = compile_program(tracebay, source, "-fsanitize=address", name="program.c")
    assert tracebay.record("setarch", "-R", program).stdout == "ran\n"


def test_no_initialiser_of_ours_runs_at_load(tracebay):
    # It would run after the library has started recording, or under a vendor loader's lock.
    for library in (LIBRARY, *PLUGINS.glob("*.so")):
        symbols = tracebay.execute("nm", library).stdout
        assert "tracebay_" in symbols
        assert not re.findall(r"_GLOBAL__sub_I_(?!\w+\.cc$)\S+", symbols, re.MULTILINE), library


def test_a_second_copy_of_the_library_joins_the_first(tracebay):
    shutil.copy(LIBRARY, tracebay.folder / "second.so")
    script = """
        second = Api()
        second.library = c.CDLL('./second.so')
        assert u32.in_dll(second.library, 'tracebay_recording').value
        with second.session() as session, second.range('from the second'), api.range('inner'):
            p.launch(1); p.kernel('k', correlation=1)
        print(len(api.activities(session)))
    """
    recording = puppet.record(tracebay, script)
    spans = recording.export().slices("gpu_user_annotation")
    assert sorted(span["name"] for span in spans) == ["from the second", "inner"]
    assert recording.stdout == "6\n"
    assert len(list(recording.capture.iterdir())) == 1


def test_a_program_reaches_the_recording_through_weak_references(tracebay):
    source = """
        #include <tracebay/tracebay.h>
        #pragma weak tracebay_instant
        int main(void) { return tracebay_instant ? tracebay_instant("weak", 0, 0) : 0; }
    """
    program = compile_program(tracebay, source, "-fPIC", name="program.c")
    assert len(tracebay.record(program).export().select(name="weak")) == 1
