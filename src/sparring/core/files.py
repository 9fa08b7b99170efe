"""Write files so that a crash leaves the old version or the new one, and read versioned headers."""

import contextlib
import json
import os
import re
import shutil
import time
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sparring.core.errors import DamagedError, SparringError

Model = TypeVar("Model", bound=BaseModel)
PARTIAL_SUFFIX = ".partial"
_PAUSES = [min(0.01 * 2**turn, 1.0) for turn in range(21)]  # 15 seconds in all.


def cannot_write(path: Path, error: OSError) -> SparringError:
    return SparringError(f"Cannot write {path}: {error.strerror or error}.")


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        with partial.open("wb") as file:
            with contextlib.suppress(OSError):
                shutil.copymode(path, partial)  # A private file stays private.
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        _rename(partial, path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        remove(partial)


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while a virus scanner, an indexer or a reader has either file open."""
    for pause in _PAUSES:
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def remove(path: Path) -> None:
    """For a file that does no harm if it stays, as it does on Windows while anything has it open."""
    with contextlib.suppress(OSError):
        path.unlink()


def read_toml(path: Path, most_bytes: int) -> dict[str, Any]:
    if path.stat().st_size > most_bytes:
        raise SparringError(f"{path} is larger than the limit of {most_bytes >> 10} KiB.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # Quoted, the line shows what an editor hides, such as a no-break space.
        where = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(where[1]) - 1][:80] if where else ""
        raise SparringError(f"{path} is not valid TOML in UTF-8: {error}{line and f': {line!a}'}.") from error


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], str) and problem["type"] in (
        "int_type",
        "float_type",
        "bool_type",
        "literal_error",
    ):
        message += f", not the text {problem['input'][:40]!a}"
    return f"{where}: {message}" if where else message


def as_json(model: BaseModel, indent: int | None = None) -> bytes:
    """pydantic's own writer refuses a file's name that is not Unicode."""
    return json.dumps(model.model_dump(), indent=indent, separators=None if indent else (",", ":")).encode()


def parse_header(model: type[Model], content: bytes, path: Path) -> Model:
    """Check JSON against a model whose `format` and `version` defaults say what this release writes."""
    kind, newest = model.model_fields["format"].default, model.model_fields["version"].default
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise DamagedError(f"{path} is damaged: {error}") from error
    if not isinstance(fields, dict) or fields.get("format") != kind:
        raise SparringError(f"{path} is not a {kind}.")
    version = fields.get("version")
    if isinstance(version, int) and version > newest:
        raise SparringError(f"{path} is a {kind} of version {version}; this release reads {newest}. Upgrade sparring.")
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise DamagedError(f"{path} is damaged: {first_problem(error)}") from error
