"""The `play` command as a function."""

import abc
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sparring.agents.agent import Agent
from sparring.agents.storage import read_card
from sparring.core.arguments import check_count, seeded
from sparring.core.errors import SparringError
from sparring.core.limits import are_alike, read_limits
from sparring.core.outputs import check_writable
from sparring.core.plugins import plugin_for, resolve
from sparring.core.protocol import Game
from sparring.core.recording import SUFFIX, read_recording
from sparring.play.contest import Pairing, Result
from sparring.play.player import Player
from sparring.runs.person_rating import LeagueScale
from sparring.runs.players import CHAMPION, find_players, game_layers, load_game_for
from sparring.runs.recordings import save_recordings
from sparring.runs.run_folder import RunFolder
from sparring.web.play_sessions import PlaySession, Reply, TurnSession
from sparring.web.server import LocalServer


def serve(
    game: str | Path | Game,
    against: str | Path = "champion",
    *,
    watch: str | Path | None = None,
    number: int = 1,
    rating: float | None = None,
    limits: str | Path | None = None,
    coach: str | Mapping[str, float] | None = None,
    record: str | Path = "games",
    name: str = "person",
    port: int = 0,
    seed: int | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    on_saved: Callable[[Reply], None] = lambda news: None,
) -> LocalServer:
    """Start a page on which to play a game, or to watch a player or a recording. Use it in `with`; open its `url`.

    `game` may be a recording's file, and `number` is then the first of its games to show. In a game that can only be
    watched, `watch` is by default the champion.
    """
    host: _Host
    if isinstance(game, Path) or (isinstance(game, str) and game.lower().endswith(SUFFIX)):
        host = _RecordingHost(Path(game).expanduser(), number)
    else:
        against = against if rating is None else f"{against}(rating={rating:g})"
        given, names = None if limits is None else read_limits(limits), [str(against), *([str(watch)] if watch else [])]
        loaded = load_game_for(game, names, game_layers(recipe, settings), given)
        if not (watch or _viewer_of(loaded).can_play):
            loaded = load_game_for(game, names := [*names, CHAMPION], game_layers(recipe, settings), given)
        if watch and not _viewer_of(loaded).can_watch:
            raise SparringError(f"{loaded.spec.name} can be played on the page, but not watched.")
        opponent, *watched = find_players(loaded, names, given, coach)
        host = _LiveHost(loaded, watched[0] if watched else name, opponent, Path(record).expanduser(), seed, on_saved)
    return LocalServer(
        host.page, {"/scene": host.scene, "/advance": host.advance, "/next": host.next}, port, host.leave
    )


def _viewer_of(game: Game) -> Any:
    return resolve(game.viewer or TurnSession)


class _Host(abc.ABC):
    """One game after another."""

    def __init__(self) -> None:
        self._played, self._news = 0, Reply()
        self._session = self._begin()
        self.page = self._session.page

    @abc.abstractmethod
    def _begin(self) -> PlaySession: ...

    def _keep(self, result: Result) -> Reply:
        return {}

    def scene(self, _: bytes) -> Reply:
        return self._session.scene()

    def advance(self, body: bytes) -> Reply:
        reply = self._session.advance(self._session.request_type.model_validate_json(body))
        if self._session.result and not self._news:
            self._news = self._keep(self._session.result)
        return reply | self._news

    def next(self, body: bytes) -> Reply:
        self.leave()
        self._played, self._news = self._played + 1, {}
        self._session = self._begin()
        return self._session.scene()

    def leave(self) -> None:
        if not self._news and (result := self._session.result or self._session.so_far()):
            self._news = self._keep(result)


class _RecordingHost(_Host):
    def __init__(self, path: Path, number: int) -> None:
        self._path, self._recording, self._first = path, read_recording(path), number - 1
        check_count("game's number", number, 1, len(self._recording.games))
        super().__init__()

    def _begin(self) -> PlaySession:
        try:
            if not ((plugin := plugin_for(self._recording.game)) and plugin.replay_viewer):
                raise SparringError(f"there is no viewer for recordings of {self._recording.game}")
            return resolve(plugin.replay_viewer)(
                self._recording, (self._first + self._played) % len(self._recording.games)
            )
        except SparringError as error:
            raise SparringError(f"Cannot show {self._path}: {error}.") from error

    def scene(self, _: bytes) -> Reply:
        """A page that was reloaded has lost its frames."""
        self._session = self._begin()
        return self._session.scene()


class _LiveHost(_Host):
    """The first player is a person's name, or one whom they watch. Sides alternate."""

    def __init__(
        self, game: Game, first: str | Player, opponent: Player, folder: Path, seed: int | None, on_saved: Callable
    ) -> None:
        self._game, self._on_saved, self._random = game, on_saved, seeded(seed)
        self._is_watched, self._first = isinstance(first, Player), first if isinstance(first, Player) else Player(first)
        self._scale, self._opponent = _league_of(opponent)
        self._folder = check_writable(folder)
        super().__init__()

    def _begin(self) -> PlaySession:
        first, opponent = (player.drawn(1, self._random)[0] for player in (self._first, self._opponent))
        pairing = Pairing(first, opponent, self._played % 2, int(self._random.integers(1 << 62)))
        return _viewer_of(self._game)(self._game, pairing, self._is_watched, self._random)

    def _keep(self, result: Result) -> Reply:
        (path,) = save_recordings(self._game, [result], self._folder)
        news: Reply = {"saved": path, "rating": None}
        if self._scale and not self._is_watched and path.endswith(SUFFIX):
            news["rating"] = self._scale.rate(self._first.name, self._folder)
        self._on_saved(news)
        return news


def _league_of(opponent: Player) -> tuple[LeagueScale | None, Player]:
    """The scale of the run that a player is from, and the player under the name that it has there."""
    path = Path(opponent.name).expanduser()
    run = next((run for run in map(RunFolder, (path, path.resolve().parent.parent)) if run.exists()), None)
    if run is None or not isinstance(opponent.policy, Agent) or not path.exists():  # A coached agent was not rated.
        return None, opponent
    scale, member = LeagueScale(run), run.best_agent_folder() if run.path == path else path.resolve()
    if not are_alike(opponent.limits, read_card(member).limits):
        return None, opponent  # Under other limits it is not the player that was rated.
    return scale, opponent._replace(name=scale.name_of(member.name))
