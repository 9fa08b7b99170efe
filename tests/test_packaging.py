import pkgutil
import subprocess
import sys
import zipfile
from pathlib import Path

import sparring

ROOT = Path(__file__).parents[1]


def test_the_wheel_has_every_model_page_and_table_and_runs_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = set(wheel.namelist())
    files = (path for path in (ROOT / "src").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert {path.relative_to(ROOT / "src").as_posix() for path in files} <= names
    script = "import sparring.cli.main, sys; print(sparring.__file__, {'numba', 'numpy', 'torch'} & set(sys.modules))"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True)
    assert said.split() == [str(tmp_path / "site/sparring/__init__.py"), "set()"]


def test_where_there_is_no_cache_to_write_to_it_uses_a_temporary_one(tmp_path, monkeypatch):
    from sparring.core import cache

    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path / "file/cache")
    folder = cache.cache_folder.__wrapped__()
    assert folder.is_dir() and tmp_path not in folder.parents


def test_no_package_hides_an_exported_name():
    """Importing a package sets the attribute of its name, for good."""
    assert {module.name for module in pkgutil.iter_modules(sparring.__path__)} & set(sparring.__all__) == set()
