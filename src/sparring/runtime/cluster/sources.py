"""The user's Python files, for a node that shares no files with this one."""

import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

# Ray itself uploads local modules only in `ray.init`, which the calling program may have done already.
from ray._private.runtime_env.py_modules import upload_py_modules_if_needed


def runtime_env() -> dict[str, Any]:
    """With the modules and packages that have been imported from the working folder, but none of their data."""
    here, own = Path.cwd(), Path(sys.modules["sparring"].__path__[0])
    installed = [own, *(Path(sysconfig.get_path(kind)) for kind in ("purelib", "platlib", "stdlib"))]
    files = {Path(file) for module in list(sys.modules.values()) if (file := vars(module).get("__file__"))}
    tops = {
        str(here / file.relative_to(here).parts[0])
        for file in files
        if file.suffix == ".py" and file.is_relative_to(here) and not any(map(file.is_relative_to, installed))
    }
    with tempfile.TemporaryDirectory(prefix="sparring-") as scratch:
        wanted = {"py_modules": sorted(tops), "excludes": ["*", "!*/", "!*.py"]}
        return upload_py_modules_if_needed(wanted, include_gitignore=False, scratch_dir=scratch) if tops else {}
