"""The buffer protocol, and what is lost and reported when libaiupti misbehaves."""

import pytest

CORRUPT = "corrupt buffer (estimated count)"
THREE_KERNELS = "for i in range(3): add('CMPT', f'k{i}', i * 100, i * 100 + 50)\n"


@pytest.mark.parametrize("resets", [False, True])
def test_case_10_dropped_and_skipped_records_are_reported(play, layout, resets):
    outcome = play(
        f"""
        add("CMPT", "before", 0, 1000)
        add("SYNCHRONIZATION", "", 1000, 2000, force=True)
        add("CMPT", "after", 2000, 3000)
        aiu.set(reading_resets_dropped={resets}, dropped=3)
        """,
        layout,
    )

    assert outcome.kernel_names == ["before", "after"]
    assert outcome.account["dropped_by_reason"] == {
        "dropped by libaiupti": 3,
        "unknown record kind": 1,
    }
    assert "dropped by libaiupti" in outcome.stderr
    assert outcome.stderr.count("whose layout is unknown") == 1


@pytest.mark.parametrize("size", [192, 232])
def test_case_12_the_public_build_reads_both_kernel_sizes(play, layout, size):
    outcome = play(
        f"aiu.set(kernel_size={size})\n{THREE_KERNELS}print(*aiu.calls(), sep='\\n')",
        layout,
        plugin="public",
    )

    assert outcome.kernel_names == ["k0", "k1", "k2"]
    assert outcome.account["dropped"] == 0
    assert [c for c in outcome.stdout.splitlines() if c.startswith("enable")] == ["enable CMPT"]
    (notice,) = outcome.trace.json["tracebay"]["notices"]
    assert "cannot link them to ranges" in notice["text"]
    assert outcome.stderr.count("-Daiu_sdk") == 1


@pytest.mark.parametrize(("library", "size"), [("newer", 192), ("older", 232)])
def test_case_12_the_sdk_build_refuses_another_size(play, library, size):
    outcome = play(
        f"aiu.set(kernel_size={size})\nadd('MEMSET', '', 0, 10, bytes=1)\n{THREE_KERNELS}", library
    )

    assert outcome.kernel_names == []
    assert len(outcome.trace.slices("gpu_memset")) == 1
    assert outcome.account["dropped_by_reason"] == {"record size mismatch": 3}
    assert outcome.stderr.count(f"libaiupti's have {size} bytes") == 1


def test_the_public_build_keeps_only_believable_records_of_a_larger_size(play):
    outcome = play(
        """
        aiu.set(kernel_size=312)
        add("CMPT", "x" * 128, 0, 10)
        aiu.add("CMPT", "junk times", start=5, end=6)
        add("CMPT", "good", 0, 10)
        """,
        plugin="public",
    )

    assert outcome.kernel_names == ["good"]
    assert outcome.account["dropped"] == 2
    assert "312 bytes, an unverified layout" in outcome.stderr


def test_the_public_build_refuses_a_smaller_size(play):
    outcome = play(f"aiu.set(kernel_size=128)\n{THREE_KERNELS}", plugin="public")

    assert outcome.account["dropped_by_reason"] == {"record size mismatch": 3}


@pytest.mark.parametrize("plugin", ["newer", "public"])
@pytest.mark.parametrize("good", [0, 1, 2])
def test_a_corrupt_record_costs_only_the_rest_of_its_buffer(play, plugin, good):
    outcome = play(
        f"""
        for i in range({good}):
            add("CMPT", "before", 0, 10)
        add("corrupt", "", 0, 0, force=True)
        add("CMPT", "lost", 20, 30)
        add("CMPT", "lost", 20, 30)
        aiu.end_buffer()
        for i in range(4):
            add("CMPT", "later", 40, 50)
        """,
        plugin=plugin,
    )

    assert outcome.kernel_names == ["before"] * good + ["later"] * 4
    assert outcome.account["dropped_by_reason"] == {CORRUPT: 2}


def test_records_full_of_junk_are_all_accounted_for(play, layout):
    outcome = play(
        """
        import random
        random.seed(1)
        fields = "correlation device stream context thread bytes address data from_device to_device"
        edges = [0, 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1]
        junk = lambda: random.choice([*edges, random.getrandbits(64)])
        when = lambda: random.choice([junk(), base + random.randrange(1000)])
        for kind in ["CMPT", "RUNTIME", "MEMCPY", "MEMSET", "MEMORY"] * 200:
            subject = random.randbytes(130) if kind == "CMPT" else random.randrange(3, 70000) | 1
            aiu.add(kind, subject, start=when(), end=when(), **{f: junk() for f in fields.split()})
        """,
        layout,
    )

    shown = [e for e in outcome.trace.events if e["ph"] in "Xi" and e["cat"] != "Trace"]
    assert (outcome.account["written"], outcome.account["dropped"]) == (1000, 0)
    assert 0 < len(shown) == 1000 - outcome.account["left_out"]


def test_impossible_buffers_are_reported_and_not_read(play):
    outcome = play("""
        add("CMPT", "lost", 0, 10)
        aiu.deliver(None, 1 << 40)
        aiu.deliver(ctypes.create_string_buffer(b"\\1", 232), 232)
        add("CMPT", "later", 20, 30)
    """)

    assert outcome.kernel_names == ["later"]
    assert list(outcome.account["dropped_by_reason"]) == [CORRUPT]
    assert "a buffer of another profiler" in outcome.stderr


def test_the_pool_is_bounded_and_its_overflow_is_counted(play):
    outcome = play("""
        for i in range(40):
            add("CMPT", f"k{i}", i * 100, i * 100 + 50)
            aiu.end_buffer(hold=True)
    """)

    assert outcome.kernel_names == [f"k{i}" for i in range(32)]
    assert outcome.account["dropped_by_reason"] == {
        "libaiupti held every buffer (estimated count)": 8
    }


@pytest.mark.concurrent
def test_buffers_are_reused_under_several_threads(play):
    outcome = play("""
        aiu.set(paused=False)
        def produce(stream):
            for i in range(1500):
                add("CMPT", f"k{i % 7}", i * 10, i * 10 + 5, stream=stream)
                if i % 20 == 0:
                    aiu.end_buffer()
        threads = [threading.Thread(target=produce, args=[stream]) for stream in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    """)

    assert [len(outcome.trace.slices("kernel", tid=stream)) for stream in range(4)] == [1500] * 4
    assert outcome.account["dropped"] == 0


def test_stop_waits_for_launched_kernels_and_counts_the_rest(play):
    script = """
        for number in (1, 2, 3):
            add("RUNTIME", "LAUNCH_CB_CMPT", number, number + 10, correlation=number)
        libc = ctypes.CDLL(None)
        def finish_late():
            time.sleep(0.3)
            for number in (1, 2):
                add("CMPT", "late", 100 * number, 100 * number + 10, correlation=number)
        threading.Thread(target=finish_late).start()
        aiu.set(paused=False)
        libc.exit(0)
    """
    outcome = play(script)
    assert outcome.kernel_names == ["late", "late"]
    assert outcome.account["dropped"] == 1
