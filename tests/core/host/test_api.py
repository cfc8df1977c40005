"""The C API, as a framework uses it."""

import pytest
from support import puppet
from support.accounts import numbers
from support.product import LIBRARY, Trace


def test_backends_are_listed(tracebay):
    script = """
        found = api.backends()['puppet']
        print(found['available'], found['version'], found['library'], Path(found['path']).name)
    """
    assert puppet.embed(tracebay, script).stdout == "1 1.2.3 libstrings.so 1.0 puppet.so\n"


ANNOTATED = """
with api.session() as session:
    p = Puppet()
    api.must(api.add_metadata(args_of({'batch': 32})))
    for step in (1, 2):
        api.must(api.step(u64(step)))
        with api.range('layer', {'i': -1, 'f': 0.5, 'b': True, 's': 'a "b"'}):
            api.must(api.correlation_push(u64(2**40 + step)))
            p.launch(step)
            api.must(api.correlation_pop())
        p.kernel('k', correlation=step, stream=7, args={'bytes': 5})
    api.must(api.instant(b'mark', None, size(0)))
    api.must(api.counter(b'loss', c.c_double(0.25)))
"""


@pytest.mark.parametrize("run", [puppet.embed, puppet.record])
def test_annotations_reach_the_export(tracebay, run):
    run(tracebay, ANNOTATED + "api.must(api.session_export(session, b't.json'))")
    trace = Trace(tracebay.folder / "t.json")
    assert trace.json["batch"] == 32
    ranges = trace.slices("user_annotation")
    assert [r["name"] for r in ranges] == ["ProfilerStep#1", "layer", "ProfilerStep#2", "layer"]
    assert ranges[1]["args"].items() >= {"i": -1, "f": 0.5, "b": True, "s": 'a "b"'}.items()
    assert not any("unfinished" in r["args"] for r in ranges)
    assert len(trace.slices("gpu_user_annotation", name="layer")) == 2
    assert len(trace.select(ph="i", name="mark")) == 1
    assert trace.select(ph="C", name="loss")[0]["args"] == {"value": 0.25}


@pytest.mark.parametrize("run", [puppet.embed, puppet.record])
def test_activities_and_counts_are_read_back(tracebay, run):
    script = """
activities = sorted(api.activities(session), key=lambda activity: activity['start_ns'])
kernels = [a for a in activities if a['kind'] == KERNEL]
layers = [a for a in activities if a['name'] == 'layer' and a['device'] < 0]
assert [k['operator_id'] for k in kernels] == [2**40 + 1, 2**40 + 2]
assert [k['range_id'] for k in kernels] == [layer['range_id'] for layer in layers]
assert layers[0]['args'] == {'i': -1, 'f': 0.5, 'b': 1, 's': 'a "b"'}
assert layers[0]['thread'] == os.getpid()
expected = {'backend': 'puppet', 'category': 'kernel', 'device': 0, 'stream': 7, 'flow': FLOW_END,
            'args': {'bytes': 5}, 'track_name': 'Stream 7', 'device_name': 'Puppet'}
assert kernels[0].items() >= expected.items(), kernels[0]
counts = api.counts(session)
print(counts['puppet']['written'], counts['host']['written'])
"""
    assert run(tracebay, ANNOTATED + script).stdout == "4 6\n"


def test_counts_tell_of_loss_and_failure(tracebay):
    script = """
        with api.session(config='{"puppet2": {"fail": "start"}}') as session:
            p = Puppet()
            p.kernel('good'); p.kernel('unset', 0, 0); p.host.report_loss(p.sink, b'gone', 4)
        counts = api.counts(session)
        print(*(counts['puppet'][key] for key in ('emitted', 'written', 'dropped', 'left_out')))
        assert 'gone' in counts['puppet']['message']
        assert counts['puppet2']['state'] == FAILED
        assert counts['puppet2']['message'] == 'told to fail in start'
    """
    result = puppet.embed(tracebay, script, "puppet,puppet2")
    assert result.stdout == "6 2 4 1\n"
    for expected in ("4 records dropped: gone", "1 record left out", "puppet2: failed"):
        assert result.stderr.count(expected) == 1


def test_result_tables_are_read_as_rows(tracebay):
    script = """
        with api.session() as session:
            p = Puppet()
            schema = p.schema('', fields={'layer': STRING, 'time': DURATION, 'n': UINT}, shape=ROW)
            p.emit(schema, 'Layers', args={'layer': 'first', 'time': 1500})
        (row,) = api.activities(session)
        print(row['shape'] == ROW, row['name'], row['args'])
    """
    assert puppet.embed(tracebay, script).stdout == "True Layers {'layer': 'first', 'time': 1.5}\n"


def test_misuse_is_an_error_with_a_message(tracebay):
    script = """
        def refused(status, expected, words):
            assert status == expected, (status, words)
            assert words in api.last_error().decode(), api.last_error()
        visitor = c.CFUNCTYPE(i32, pointer, pointer)(lambda *_: 0)
        handle = u64()
        assert api.last_error() == b''
        refused(api.list_backends(None, None), INVALID_ARGUMENT, 'visit is null')
        refused(api.session_create(None, None), INVALID_ARGUMENT, 'session is null')
        refused(api.session_create(c.byref(Options()), c.byref(handle)), INVALID_ARGUMENT, 'size')
        if 'TRACEBAY_OUTPUT' not in os.environ:
            options = c.byref(Options(c.sizeof(Options), backends=b'pupet'))
            refused(api.session_create(options, c.byref(handle)), INVALID_ARGUMENT, 'puppet2')
        refused(api.session_start(u64(0)), INVALID_ARGUMENT, 'no such session')
        refused(api.correlation_pop(), WRONG_STATE, 'no id is pushed')

        session, other = api.create(), api.create()
        refused(api.session_stop(session), WRONG_STATE, 'has not been started')
        api.must(api.session_start(session))
        refused(api.session_start(session), WRONG_STATE, 'is running')
        refused(api.session_start(other), WRONG_STATE, 'another session is running')
        refused(api.session_export(session, b't.json'), WRONG_STATE, 'is running')
        refused(api.session_read(session, visitor, None), WRONG_STATE, 'is running')
        refused(api.range_open(None, None, size(0), c.byref(handle)), INVALID_ARGUMENT, 'null')
        refused(api.range_open(b'r', None, size(0), None), INVALID_ARGUMENT, 'null')
        refused(api.instant(b'i', None, size(1)), INVALID_ARGUMENT, 'null')
        refused(api.instant(b'i', c.byref(Arg(b'k', STRING)), size(1)), INVALID_ARGUMENT, 'text')
        refused(api.instant(b'i', c.byref(Arg(b'k', HANDLE)), size(1)), INVALID_ARGUMENT, 'type')
        refused(api.instant(b'i' * 2**21, None, size(0)), INVALID_ARGUMENT, '1 MiB')
        refused(api.add_metadata(None), INVALID_ARGUMENT, 'null')
        refused(api.correlation_push(u64(0)), INVALID_ARGUMENT, '0 is no')
        handle = api.begin('twice')
        api.must(api.range_close(handle))
        refused(api.range_close(handle), WRONG_STATE, 'not open')
        api.must(api.session_stop(session))

        refused(api.session_start(session), WRONG_STATE, 'has been stopped')
        refused(api.session_export(session, None), INVALID_ARGUMENT, 'path is null')
        refused(api.session_export(session, b't.txt'), INVALID_ARGUMENT, '.json')
        refused(api.session_export(session, b'absent/t.json'), FAILED, 'absent/t.json')
        api.must(api.session_destroy(session))
        refused(api.session_destroy(session), INVALID_ARGUMENT, 'no such session')
        api.must(api.session_start(other))
    """
    for run in (puppet.embed, puppet.record):
        assert run(tracebay, script).stdout == ""


def test_annotations_may_straddle_sessions(tracebay):
    script = """
        before = api.begin('before')
        api.must(api.correlation_push(u64(5)))
        with api.session() as first:
            api.must(api.range_close(before))
            api.must(api.correlation_pop())
            across = api.begin('across')
        with api.session() as second:
            with api.range('inner'):
                api.must(api.range_close(across))
        for session in (first, second):
            print([(a['name'], a['args']) for a in api.activities(session)])
    """
    expected = "[('across', {'unfinished': 1})]\n[('inner', {})]\n"
    assert puppet.embed(tracebay, script).stdout == expected


@pytest.mark.concurrent
def test_ranges_left_open_on_other_threads_are_kept(tracebay):
    script = """
        import threading
        begun = threading.Event()
        def idle():
            api.begin('idle'); begun.set(); time.sleep(1000)
        ended = threading.Thread(target=api.begin, args=['ended'])
        ended.start(); ended.join()
        threading.Thread(target=idle, daemon=True).start(); begun.wait()
    """
    ranges = puppet.record(tracebay, script).export().slices("user_annotation")
    assert [(r["name"], r["args"]["unfinished"]) for r in ranges] == [("ended", 1), ("idle", 1)]
    assert all(r["tid"] != r["pid"] for r in ranges)


def test_a_vendors_stack_stays_right_when_ranges_end_out_of_order(tracebay):
    script = """
        with api.session():
            first, second = api.begin('first'), api.begin('second')
            api.correlation_push(u64(77))
            api.range_close(first); api.correlation_pop(); api.range_close(second)
        calls = ' '.join(call for call in p.calls() if ':' in call)
        a, b = first.value, second.value
        assert calls == f'push:1:{a} push:1:{b} push:0:77 pop:1 pop:1 push:1:{b} pop:0 pop:1', calls
    """
    puppet.embed(tracebay, script)


def test_a_session_under_record_is_a_window_on_the_recording(tracebay):
    script = """
        p.kernel('before')
        for name in ('first', 'second'):
            with api.session() as session:
                p.kernel(name); p.hold(1)
            p.kernel('between')
            print(*sorted(activity['name'] for activity in api.activities(session)))
            api.must(api.session_destroy(session))
    """
    recording = puppet.record(tracebay, script)
    assert recording.stdout == "burst first\nburst second\n"
    assert len(recording.export().slices("kernel")) == 7


def test_a_second_copy_of_the_library_does_not_record_again(tracebay):
    script = f"""
        import shutil
        p.calls()
        c.CDLL(shutil.copy({str(LIBRARY)!r}, os.getcwd() + '/copy.so'))
        print(*(call for call in p.calls() if call != 'flush'))
    """
    assert puppet.record(tracebay, script).stdout == "\n"


def test_temporary_captures_go_and_a_named_one_stays(tracebay):
    script = """
        for options in ({}, {}, {'output': 'kept'}):
            with api.session(**options) as session:
                Puppet().burst(3)
            if not options:
                assert os.listdir('tmp')
        api.must(api.session_start(api.create()))
        Puppet().burst(3)
    """
    (tracebay.folder / "tmp").mkdir()
    puppet.embed(tracebay, script, env={"TMPDIR": tracebay.folder / "tmp"})
    assert not list((tracebay.folder / "tmp").iterdir())
    assert len(tracebay.export("kept").slices("kernel")) == 3


def test_a_session_that_still_runs_at_exit_is_finished(tracebay):
    puppet.embed(tracebay, "api.session_start(api.create(output='c')); Puppet().hold(3)")
    assert len(tracebay.export("c").slices("kernel")) == 3


def test_shutdown_ends_a_recording_and_can_be_repeated(tracebay):
    script = """
        p.hold(3); p.calls()
        api.must(api.shutdown()); api.must(api.shutdown())
        assert p.calls()[-2:] == ['stop', 'destroy']
        assert p.kernel('late') == WRONG_STATE
        with api.session() as session:
            Puppet().burst(2)
        print(len(api.activities(session)))
        api.must(api.shutdown())
        assert api.session_destroy(session) == INVALID_ARGUMENT
    """
    recording = puppet.record(tracebay, script)
    assert recording.stdout == "2\n"
    assert len(recording.export().slices("kernel")) == 3


def test_a_session_does_not_carry_over_into_a_forked_child(tracebay):
    script = """
        with api.session() as session:
            Puppet().burst(2)
            if os.fork() == 0:
                assert api.session_stop(session) == INVALID_ARGUMENT
                with api.session(backends='none') as own:
                    api.instant(b'child', None, size(0))
                print(len(api.activities(own)), flush=True)
                c.CDLL(None).exit(0)
            os.wait()
        print(len(api.activities(session)))
    """
    assert puppet.embed(tracebay, script).stdout == "1\n2\n"


@pytest.mark.concurrent
def test_sessions_start_and_stop_while_threads_emit(stress):
    assert stress("restart", 50, recorded=False).stderr == ""


def check_flat(stdout):
    early, late = ([int(word) for word in line.split()] for line in stdout.splitlines())
    heap, mappings, descriptors, threads = (b - a for a, b in zip(early, late, strict=True))
    assert heap < 64 << 10
    assert mappings <= 32  # libc keeps a few stacks and arenas for reuse.
    assert descriptors == 0
    assert threads <= 0


@pytest.mark.unsanitized
@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_start_and_stop_cycles_stay_flat(stress, count):
    check_flat(stress("cycles", count, recorded=False).stdout)


@pytest.mark.unsanitized
def test_ten_thousand_short_lived_threads_stay_flat(stress):
    recording = stress("short_threads", 10_000)
    check_flat(recording.stdout)
    assert numbers(recording.export().select(name="work")) == list(range(10_000))


def test_each_window_reads_on_from_the_last_and_may_be_read_again(tracebay):
    script = """
        p.host.log(p.sink, 2, b'said once, early')
        sessions = []
        def names(session):
            return {activity['name'] for activity in api.activities(session)}
        for number in range(5):
            p.burst(3000)
            time.sleep(0.005)
            with api.session() as session:
                p.kernel(f'k{number}', now(), now())
            time.sleep(0.005)
            assert names(session) == {f'k{number}'}
            sessions.append(session)
        print(*(name for session in sessions for name in names(session)))
        api.must(api.session_export(sessions[-1], b'last.json'))
    """
    assert puppet.record(tracebay, script).stdout == "k0 k1 k2 k3 k4\n"
    assert "said once, early" in (tracebay.folder / "last.json").read_text()
