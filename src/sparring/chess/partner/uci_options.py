"""The options that the engine declares."""

from typing import Any, NamedTuple

from sparring.core.errors import SparringError

_EMPTY = "<empty>"


class Option(NamedTuple):
    default: Any
    least: int = 0
    most: int = 0

    def declared(self) -> str:
        if isinstance(self.default, bool):
            return f"type check default {str(self.default).lower()}"
        if isinstance(self.default, int):
            return f"type spin default {self.default} min {self.least} max {self.most}"
        return f"type string default {self.default or _EMPTY}"

    def parse(self, text: str) -> Any:
        if isinstance(self.default, str):
            return "" if text == _EMPTY else text
        if isinstance(self.default, bool):
            return {"true": True, "false": False}[text.lower()]
        return min(max(int(text), self.least), self.most)


RATINGS = (800, 2600)
_OPTIONS = {
    "UCI_Elo": Option(1500, *RATINGS),
    "Seed": Option(-1, -1, 2**31 - 1),
    "Human Time": Option(True),
    "Model": Option(""),
    "MultiPV": Option(1, 1, 218),
    "Move Overhead": Option(50, 0, 10_000),
    "UCI_ShowWDL": Option(False),
    "Ponder": Option(False),
    # GUIs and lichess-bot set these and stop if they are missing. They change nothing.
    "UCI_LimitStrength": Option(True),
    "Threads": Option(1, 1, 1024),
    "Hash": Option(16, 1, 1 << 25),
    "SyzygyPath": Option(""),
}


class UciOptions(dict[str, Any]):
    def __init__(self, defaults: dict[str, Any]) -> None:
        self._options = {name: o._replace(default=defaults.get(name, o.default)) for name, o in _OPTIONS.items()}
        super().__init__({name: option.default for name, option in self._options.items()})

    def declared(self) -> list[str]:
        return [f"option name {name} {option.declared()}" for name, option in self._options.items()]

    def set(self, name: str, text: str) -> str:
        """Returns the option's own spelling."""
        if (found := next((known for known in self if known.lower() == name.lower()), None)) is None:
            raise SparringError(f"There is no option {name!r}.")
        try:
            self[found] = self._options[found].parse(text)
        except (KeyError, ValueError):
            raise SparringError(f"{text!r} is no value for {found}.") from None
        return found
