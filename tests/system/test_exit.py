"""A process ends as it would without us, wherever it calls exit."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import puppet
from support.accounts import account
from support.peers import missing
from support.product import LINK, PLUGINS, built, compile_program

pytestmark = pytest.mark.unsanitized

# Stands in front of libc, and says what is called once main has returned.
WATCHES_EXIT = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include <tracebay/tracebay.h>
static _Thread_local int exiting;
static void note(const char* name) { if (exiting) write(1, name, strlen(name)); }
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t);
void __libc_free(void*);
void* malloc(size_t size) { note("malloc "); return __libc_malloc(size); }
void* calloc(size_t n, size_t size) { note("calloc "); return __libc_calloc(n, size); }
void* realloc(void* old, size_t size) { note("realloc "); return __libc_realloc(old, size); }
void free(void* old) { if (old) note("free "); __libc_free(old); }
static int (*lock)(pthread_mutex_t*);
int pthread_mutex_lock(pthread_mutex_t* mutex) {
  note("lock ");
  if (!lock) lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
  return lock(mutex);
}
int main(int argc, char** argv) {
  tracebay_session session;
  if (!strcmp(argv[1], "library")) dlopen("libOpenCL.so.1", RTLD_NOW);
  if (!strcmp(argv[1], "session")) {
    if (tracebay_session_create(0, &session) || tracebay_session_start(session)) return 1;
    tracebay_instant("i", 0, 0);
    tracebay_session_stop(session);
  }
  if (!strcmp(argv[1], "annotation")) tracebay_instant("i", 0, 0);
  exiting = 1;
  if (!strcmp(argv[1], "control")) free(malloc(1));
}
"""


@pytest.fixture
def watcher(tracebay):
    return compile_program(tracebay, WATCHES_EXIT, "-rdynamic", "-w", *LINK, name="program.c")


@pytest.mark.parametrize(
    ("mode", "flags", "calls"),
    [
        ("nothing", [], ""),
        ("nothing", ["--delay", "100"], ""),
        ("nothing", ["--duration", "100"], ""),
        ("library", [], ""),
        ("annotation", [], ""),
        ("control", [], "malloc free "),
    ],
)
def test_the_exiting_thread_neither_allocates_nor_locks(tracebay, watcher, mode, flags, calls):
    recording = tracebay.record(watcher, mode, flags=flags)
    assert recording.stdout == calls
    assert "no end" not in recording.stderr


def test_nor_does_it_with_a_backend_attached(tracebay, watcher):
    recording = tracebay.record(watcher, "annotation", env=puppet.puppet_environment())
    assert recording.stdout == ""
    assert "no end" not in recording.stderr


def test_plugins_take_none_of_glibcs_32_places_for_exit_handlers(tracebay):
    source = """
    #include <dlfcn.h>
    static int handlers;
    int __cxa_atexit(void) { return ++handlers, 0; }
    int main(int count, char** files) {
      while (--count) if (!dlopen(files[count], RTLD_NOW)) return 255;
      return handlers;
    }
    """
    program = compile_program(tracebay, source, "-rdynamic", "-w", name="count.c")
    assert tracebay.execute(program, *PLUGINS.glob("*.so"), check=False).returncode == 0
    assert tracebay.execute(program, "libstdc++.so.6", check=False).returncode > 0


def test_nor_to_remove_the_capture_of_a_session_that_was_not_destroyed(tracebay, watcher):
    (tracebay.folder / "tmp").mkdir()
    assert tracebay.execute(watcher, "session", env={"TMPDIR": "tmp"}).stdout == ""
    assert not list((tracebay.folder / "tmp").iterdir())


# malloc_stats prints under the heap's lock, so the handler runs while it is held.
EXITS_INSIDE_MALLOC = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static void leave(int number) { exit(7); }
static ssize_t interrupt(void* cookie, const char* text, size_t size) { return raise(SIGTERM); }
static void* idle(void* unused) { for (;;) pause(); }
int main(int argc, char** argv) {
  pthread_t thread;
  pthread_create(&thread, 0, idle, 0);
  void (*burst)(long, long, long) = dlsym(dlopen(argv[1], RTLD_NOW), "puppet_burst");
  burst(1, 0, 100);
  signal(SIGTERM, leave);
  stderr = fopencookie(0, "w", (cookie_io_functions_t){.write = interrupt});
  setvbuf(stderr, 0, _IONBF, 0);
  malloc_stats();
}
"""


@pytest.mark.parametrize(("backends", "kernels"), [("all,-puppet,-puppet2", 0), ("puppet", 100)])
def test_exit_from_a_handler_that_interrupted_malloc(tracebay, backends, kernels):
    program = compile_program(tracebay, EXITS_INSIDE_MALLOC, name="program.c")
    plugin = built("tests/core/host/puppet/puppet.so")
    options = {"env": puppet.puppet_environment(), "check": 7, "timeout": 60}
    recording = tracebay.record(program, plugin, backends=backends, **options)
    files = list(recording.capture.iterdir())
    assert (len(recording.export().slices("kernel")) if files else 0) == kernels


@pytest.mark.slow
def test_a_clean_program_stays_clean_under_valgrind(tracebay, peer):
    peer("valgrind")
    command = ("valgrind", "-q", "--leak-check=full", "--error-exitcode=9", "/bin/true")
    with ThreadPoolExecutor(2) as pool:
        recordings = list(pool.map(lambda _: tracebay.record(*command), range(6)))
    assert not any("==" in recording.stderr for recording in recordings)


MAIN_LEAVES_FIRST = r"""
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <tracebay/tracebay.h>
static void* work(void* unused) {
  usleep(200000);
  tracebay_instant("after", 0, 0);
  puts("done");
  return 0;
}
int main(int argc, char** argv) {
  void* frame;
  backtrace(&frame, 1); /* Loads the unwinder while that is possible. */
  tracebay_session session;
  if (strstr(argv[1], "session"))
    tracebay_session_create(0, &session), tracebay_session_start(session);
  if (strstr(argv[1], "annotate")) tracebay_instant("before", 0, 0);
  if (strstr(argv[1], "chroot") && chroot("empty")) return 2;
  if (strstr(argv[1], "nofile")) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  pthread_exit(0);
}
"""


@pytest.fixture
def leaver(tracebay):
    (tracebay.folder / "empty").mkdir()
    return compile_program(tracebay, MAIN_LEAVES_FIRST, *LINK, name="program.c")


@pytest.mark.parametrize("flags", [[], ["--duration", "1000"], ["--delay", "1000"]])
@pytest.mark.parametrize("how", ["", "nofile", "annotate nofile", "chroot", "annotate chroot"])
def test_a_process_ends_with_its_last_thread_even_without_proc(tracebay, leaver, how, flags):
    if "chroot" in how and os.geteuid() != 0:
        missing("chroot needs root")
    recording = tracebay.record(leaver, how, flags=flags, timeout=60)
    assert recording.stdout == "done\n"
    assert ("without /proc" in recording.stderr) == ("chroot" in how)


def test_so_does_one_whose_session_still_runs(tracebay, leaver):
    assert tracebay.execute(leaver, "session annotate", timeout=60).stdout == "done\n"


def test_a_session_that_was_never_stopped_is_marked(tracebay):
    script = """
        api.must(api.session_start(api.create(output='kept')))
        Puppet().hold(10)
        sys.exit(3)
    """
    puppet.embed(tracebay, script, check=3)
    trace = tracebay.export("kept")
    assert account(trace)["written"] == 10
    (notice,) = trace.json["tracebay"]["notices"]
    assert re.match("the session was never stopped", notice["text"])
