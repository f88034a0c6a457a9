"""The on-disk cache of executables."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gradc
from gradc.runtime import cache as caching
from gradc.runtime import compiling, xla
from gradc.runtime.cache import Cache, key_of, user_cache

KEYS = [key_of([str(index)]) for index in range(4)]
NOISE = np.random.default_rng(0).bytes(1000)  # It cannot be compressed.


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Turns on a cache that keeps even the smallest executable."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("GRADC_CACHE_MB")
    monkeypatch.setattr(compiling, "_SHORT_COMPILATION", 0)
    return tmp_path / "gradc"


@pytest.fixture
def compilations(monkeypatch):
    texts, compile_stablehlo = [], xla.compile_stablehlo

    def counted(text, *arguments):
        texts.append(text)
        return compile_stablehlo(text, *arguments)

    monkeypatch.setattr(xla, "compile_stablehlo", counted)
    return texts


def scale(factor=2, **options):
    module = gradc.parse(f"input x: f64[]\ny = x * {factor}\noutput y")
    return float(gradc.compile(module, **options)(5.0)[0])


def test_only_a_new_module_is_compiled(folder, compilations):
    assert [scale(), scale(), scale(3), scale()] == [10, 10, 15, 10]
    assert len(compilations) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setenv("XLA_FLAGS", "--xla_cpu_max_isa=AVX"),
        lambda patch: patch.setattr("jaxlib.version.__version__", "0.0.0"),
        lambda patch: patch.setattr(caching, "_processor", lambda: "another"),
    ],
    ids=["flags", "version", "processor"],
)
def test_another_compiler_or_machine_misses(folder, compilations, monkeypatch, change):
    scale()
    change(monkeypatch)
    scale()
    assert len(compilations) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:99] + b"????" + data[103:]],
    ids=["empty", "cut", "changed"],
)
def test_a_damaged_entry_is_replaced(folder, compilations, damage):
    scale()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [scale(), scale()] == [10, 10]
    assert len(compilations) == 2


def test_an_entry_that_xla_refuses_is_replaced(folder, compilations):
    scale()
    (entry,) = folder.iterdir()
    user_cache().write(entry.name, b"not an executable")
    assert [scale(), scale()] == [10, 10]
    assert len(compilations) == 2


def test_a_folder_that_cannot_be_made_does_no_harm(folder):
    folder.write_text("a file")
    assert scale() == 10
    assert folder.read_text() == "a file"


def test_a_quick_compilation_is_not_kept(folder, monkeypatch):
    monkeypatch.setattr(compiling, "_SHORT_COMPILATION", float("inf"))
    scale()
    assert not folder.exists()


def test_each_switch_turns_it_off(folder, shell, monkeypatch):
    scale(cache=False)
    assert shell("gradc run model.txt --no-cache").code == 0
    monkeypatch.setenv("GRADC_CACHE_MB", "0")
    scale()
    assert not folder.exists()


def test_a_bad_size_is_named(monkeypatch):
    monkeypatch.setenv("GRADC_CACHE_MB", "1G")
    with pytest.raises(gradc.Error, match=r"GRADC_CACHE_MB is a number of megabytes.*'1G'"):
        scale()


def test_a_folder_that_anyone_can_write_is_not_used(folder):
    folder.mkdir()
    assert user_cache().folder == folder
    folder.chmod(0o777)
    assert user_cache() is None


def test_the_entry_used_longest_ago_goes_first(tmp_path):
    cache = Cache(tmp_path, capacity=3500)
    (tmp_path / "notes.txt").write_bytes(NOISE)
    for moment, key in enumerate(KEYS[:3]):
        cache.write(key, NOISE)
        os.utime(tmp_path / key, (moment, moment))
    cache.read(KEYS[0])
    cache.write(KEYS[3], NOISE)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", KEYS[0], *KEYS[2:]}


def test_an_entry_larger_than_the_cache_evicts_nothing(tmp_path):
    cache = Cache(tmp_path, capacity=500)
    cache.write(KEYS[0], b"small")
    cache.write(KEYS[1], NOISE)
    assert [cache.read(key) for key in KEYS[:2]] == [b"small", None]


def test_readers_see_whole_entries_while_others_write(tmp_path):
    cache = Cache(tmp_path, capacity=2**20)
    versions = [bytes([index]) + NOISE for index in range(64)]

    def write_and_read(data):
        cache.write(KEYS[0], data)
        return cache.read(KEYS[0])

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(write_and_read, versions)) <= set(versions)
    assert [path.name for path in tmp_path.iterdir()] == KEYS[:1]
