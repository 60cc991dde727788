import logging
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from pathsource.core.errors import InputError
from pathsource.io import derived_cache
from pathsource.io.derived_cache import (
    load_or_compute,
    load_or_compute_from_paths,
    load_or_compute_from_value,
)

VALUE = {"genes": list(range(100))}


@pytest.fixture(autouse=True)
def directory(monkeypatch, tmp_path):
    monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(derived_cache, "MIN_INPUT_BYTES", 0)
    return tmp_path / "cache" / "derived"


class CountingFunction:
    call_count = 0

    def __call__(self, notes):
        self.call_count += 1
        notes.add("A sentence.")
        notes.count_warning("lines were left out", "WP1", 2)
        return VALUE


def test_cached_value_replays_log_even_if_first_run_was_quiet(caplog):
    compute = CountingFunction()
    with caplog.at_level(logging.ERROR, "pathsource"):
        load_or_compute(["quiet"], compute)
    caplog.set_level(logging.INFO, "pathsource")
    logs = []
    for key in ("quiet", "new"):
        caplog.clear()
        assert load_or_compute([key], compute) == VALUE
        logs.append(caplog.record_tuples)
    assert compute.call_count == 2
    assert logs[0] == logs[1] and [level for _, level, _ in logs[0]] == [logging.INFO, logging.WARNING]


def test_changed_code_invalidates_entry(monkeypatch):
    compute = CountingFunction()
    load_or_compute(["key"], compute)
    monkeypatch.setattr(derived_cache, "_hash_code", lambda: "other")
    load_or_compute(["key"], compute)
    assert compute.call_count == 2


def test_corrupt_entry_is_recomputed_and_repaired(directory):
    compute = CountingFunction()
    load_or_compute(["other"], lambda _: "other value")
    (other_file,) = directory.iterdir()
    load_or_compute(["key"], compute)
    (file,) = set(directory.iterdir()) - {other_file}
    data = file.read_bytes()
    variants = [b"", data[:4], data[:-1], other_file.read_bytes()]
    variants += [
        data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :] for index in range(0, len(data), 9)
    ]
    for variant in variants:
        file.write_bytes(variant)
        assert load_or_compute(["key"], compute) == load_or_compute(["key"], compute) == VALUE
    assert compute.call_count == 1 + len(variants)


def test_unusable_cache_does_not_change_value(directory, monkeypatch, tmp_path):
    load_or_compute(["key"], CountingFunction())
    (file,) = directory.iterdir()
    file.unlink()
    file.mkdir()
    assert load_or_compute(["key"], CountingFunction()) == VALUE
    assert list(directory.iterdir()) == [file]
    (tmp_path / "file").touch()
    monkeypatch.setenv("PATHSOURCE_CACHE", str(tmp_path / "file"))
    assert load_or_compute(["key"], CountingFunction()) == VALUE


def test_concurrent_jobs_get_their_values_during_eviction(directory, monkeypatch):
    monkeypatch.setattr(derived_cache, "MAX_CACHE_BYTES", 25_000)
    keys = [index % 5 for index in range(100)]
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda key: load_or_compute([key], lambda _: bytes([key]) * 10_000), keys))
    assert values == [bytes([key]) * 10_000 for key in keys]
    load_or_compute(["last"], lambda _: 0)
    assert sum(file.stat().st_size for file in directory.iterdir()) <= 25_000


def test_error_is_not_cached():
    def raise_error(_):
        raise InputError("invalid")

    with pytest.raises(InputError):
        load_or_compute(["key"], raise_error)
    assert load_or_compute(["key"], lambda _: 1) == 1


def test_entry_follows_file_content(tmp_path):
    file = tmp_path / "input" / "a.txt"
    file.parent.mkdir()

    def read_after_edit(_):
        file.write_text("b")
        return file.read_text()

    file.write_text("a")
    assert load_or_compute_from_paths([file.parent], [], read_after_edit) == "b"
    for text in "aba":
        file.write_text(text)
        os.utime(file, (0, 0))
        assert load_or_compute_from_paths([file.parent], [], lambda _: file.read_text()) == text
    assert load_or_compute_from_paths([file.parent], [], lambda _: "not cached") == "a"


def test_a_value_is_recomputed_only_when_its_source_changes():
    calls = []

    def sum_cached(numbers):
        return load_or_compute_from_value(numbers, ["sum"], lambda: calls.append(numbers) or sum(numbers))

    assert [sum_cached([1, 2]), sum_cached([1, 2]), sum_cached([1, 3])] == [3, 3, 4]
    assert calls == [[1, 2], [1, 3]]
