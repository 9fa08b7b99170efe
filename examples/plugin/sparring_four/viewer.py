"""What the page of `sparring play four` is told."""

from pathlib import Path

import sparring


class Board(sparring.TurnSession):
    page = Path(__file__).with_name("static") / "board.html"

    def advance(self, request):
        reply = super().advance(request)
        crosses, noughts = self.matches.marks[0]
        return reply | {"cells": ["X" if x else "O" if o else "" for x, o in zip(crosses, noughts, strict=True)]}
