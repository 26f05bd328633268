import os
from pathlib import Path

KERNEL = """
from gansignal import compiler

def double(value):
    return 2 * value

double.__module__ = "gansignal.trading"
print(compiler.kernel(double)(21))
"""
NOWHERE = "import numba.core.caching\nnumba.core.caching.CacheImpl._locator_classes = []\n"


def run(spawn):
    output, errors = spawn("mine.py", env=os.environ | {"NUMBA_CACHE_DIR": "cache"}).communicate()
    assert output == "42\n", errors


def test_a_damaged_cache_is_written_afresh(spawn):
    Path("mine.py").write_text(KERNEL)
    run(spawn)
    for pattern in ("*.nbi", "*.nbc"):
        (file,) = Path("cache").rglob(pattern)
        file.write_bytes(b"")
        run(spawn)
        assert file.stat().st_size > 0


def test_with_nowhere_to_write_a_cache_it_compiles_and_goes_on(spawn):
    Path("mine.py").write_text(NOWHERE + KERNEL)
    run(spawn)
    assert not Path("cache").exists()
