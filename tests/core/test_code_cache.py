import os
import subprocess
import sys
import time

from sparring.core import code_cache

SCRIPT = """
import logging
from sparring.core.jit import inlined, kernel
logging.basicConfig(level=logging.INFO)

@inlined
def twice(x):
    return 2 * x

@kernel
def answer(x):
    return twice(x) + twice(1)

print(answer(20))
"""


def test_damaged_code_is_compiled_again_and_only_compiling_is_announced(tmp_path):
    def is_compiling():
        own = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run([sys.executable, tmp_path / "script.py"], env=own, capture_output=True, text=True)
        assert done.stdout == "42\n", done.stderr
        return "Compiling" in done.stderr

    (tmp_path / "script.py").write_text(SCRIPT)
    assert is_compiling()
    (index,), (code,) = tmp_path.glob("cache/**/helpers/*/*.nbi"), tmp_path.glob("cache/**/kernels/*/*.nbc")
    index.write_bytes(index.read_bytes()[:40])
    code.write_bytes(code.read_bytes()[:500] + bytes(200) + code.read_bytes()[700:])
    assert is_compiling()
    assert not is_compiling()


def test_only_code_that_has_long_been_unused_is_removed(tmp_path):
    for name, days in {"0" * 16: 31, "1" * 16: 29, "trusted": 400}.items():
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)
    own = code_cache.folder_for(tmp_path, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"1" * 16, "trusted", own.name}
