import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.errors import SparringError
from sparring.runtime import resources
from sparring.runtime.group import Group
from sparring.runtime.messages import pack, unpack
from sparring.runtime.placement import Placement
from tests.runtime.jobs import Counter, joined


@pytest.fixture(scope="module")
def group():
    with Group(Placement(("cpu",) * 3)) as three:
        yield three


@pytest.mark.parametrize("size", [0, 1, 2, 1000, 1_300_000])
def test_every_worker_gets_the_whole_sum(group, size):
    found = group.replicate(Counter).call(Counter.sums, size, merge=joined)
    assert len(found) == 3
    for values in found:
        np.testing.assert_array_equal(values, np.arange(size) % 1000 * (1 + 2 + 3))


def test_a_large_table_reaches_every_worker_and_items_are_shared_out(group):
    counters = group.replicate(Counter, np.arange(1e6) * 2)
    assert counters.map(Counter.look_up, [5, 999_999, 0, 7]) == [(0, 10), (1, 1_999_998), (2, 0), (0, 14)]


@given(st.lists(st.integers(0, 70), max_size=5), st.text())
def test_a_message_keeps_its_arrays_and_they_can_be_written_to(lengths, text):
    arrays = [np.arange(length, dtype=np.int8) for length in lengths]
    found, said = unpack(bytearray(pack((arrays, text))))
    assert [array.tolist() for array in found] == [list(range(length)) for length in lengths] and said == text
    assert all(array.flags.writeable for array in found)


@pytest.mark.parametrize(
    ("how", "kind", "message"),
    [
        ("killed", SparringError, r"worker process died \(Killed"),
        ("refused", SparringError, r"^The heap is empty\.$"),
        ("raised", RuntimeError, "ZeroDivisionError: no sticks"),
    ],
)
def test_a_worker_that_fails_is_reported_and_the_others_are_ended(how, kind, message):
    with pytest.raises(kind, match=message), Group(Placement(("cpu",) * 3)) as three:
        counters = three.replicate(Counter)
        _, *pids = counters.call(Counter.pid, merge=joined)
        counters.call(Counter.fail, how)
    assert len(pids) == 2 and not any(map(psutil.pid_exists, pids))


@pytest.mark.parametrize(
    ("membership", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, None),
        ("0::/", {"cpu.max": "400000 100000", "memory.max": "1000"}, 4, 1000),
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000", "a/memory.max": "7"}, 2, 7),
        ("0::/", {"cpu.max": "20000 100000"}, 1, None),
        ("3:cpu,cpuacct:/docker/x", {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3, None),
        ("3:cpu:/\n4:memory:/", {"cpu/cpu.cfs_quota_us": "-1", "memory/memory.limit_in_bytes": "9"}, 64, 9),
    ],
)
def test_a_containers_quotas_are_followed(tmp_path, monkeypatch, membership, files, cores, memory):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (resources.usable_cores(), resources.usable_memory()) == (cores, memory or psutil.virtual_memory().total)
