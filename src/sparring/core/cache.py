"""Where compiled code and other things that can be made again are kept."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

from platformdirs import user_cache_path


@functools.cache
def cache_folder() -> Path:
    """The user's own; or where that cannot be written to, one that lasts as long as the process."""
    try:
        folder = user_cache_path("sparring", ensure_exists=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="sparring-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
