"""A review's positions as annotated PGN, one chapter of a Lichess study each."""

import re
from pathlib import Path

import chess
import chess.pgn

from sparring.chess.review.lessons import Row
from sparring.chess.transcripts import tag
from sparring.core.outputs import FileKind

_MOVE = r"(?:\d+\.+ )?[\w=+#-]+ "
_TAGS = "Event|Site|Date|Round|White|Black|Result|FEN|SetUp|ChapterName|Orientation|Annotator"
# With its white space closed up. A game that was appended, a note or a variation does not match.
_CHAPTER = re.compile(
    rf'(?:\[(?:{_TAGS}) "(?:[^"\\]|\\.)*"\] ){{1,12}}(?<=\[Annotator "sparring"\] )'
    rf"{{[^}}]*}} {_MOVE}\$1 {{ Players rated \d+ choose this \d+% of the time\. }} \( {_MOVE}\$\d "
    rf"{{ The move played cost \d+ points of win probability\."
    rf"(?: It was played in time trouble\.)? }} (?:{_MOVE})?\) \* "
)
_MOST_BYTES = 1 << 22


def _is_study(path: Path) -> bool:
    return path.stat().st_size < _MOST_BYTES and not _CHAPTER.sub("", " ".join(path.read_text("utf-8").split()) + " ")


STUDY = FileKind("study", (".pgn",), _is_study)


def study_of(lessons: list[Row], target: float) -> str:
    return "".join(
        f"{_chapter(lesson, number, position, target)}\n\n"
        for lesson in lessons
        for number, position in enumerate(lesson["positions"], 1)
    )


def _chapter(lesson: Row, number: int, position: Row, target: float) -> chess.pgn.Game:
    """The better move is the main line, so that a chapter can be played as a puzzle."""
    board, game = chess.Board(position["fen"]), chess.pgn.Game()
    game.setup(board)
    title = f"{lesson['title']} {number}"
    game.headers.update(Event=title, Site=tag(position["site"]) or "?", Date=position["date"] or "????.??.??")
    game.headers.update(White=tag(position["white"]), Black=tag(position["black"]), ChapterName=title)
    game.headers.update(Orientation=chess.COLOR_NAMES[board.turn], Annotator="sparring")
    game.comments = [lesson["advice"]]
    found = f"Players rated {target:.0f} choose this {position['better_chance']:.0%} of the time."
    game.add_variation(chess.Move.from_uci(position["better"]), comment=found, nags=[chess.pgn.NAG_GOOD_MOVE])
    hurry = " It was played in time trouble." * position["in_time_trouble"]
    cost = f"The move played cost {100 * position['cost']:.0f} points of win probability.{hurry}"
    mark = chess.pgn.NAG_BLUNDER if position["cost"] >= 0.15 else chess.pgn.NAG_MISTAKE
    played = game.add_variation(chess.Move.from_uci(position["move"]), comment=cost, nags=[mark])
    if position["punishment"]:
        played.add_variation(played.board().parse_san(position["punishment"]))
    return game
