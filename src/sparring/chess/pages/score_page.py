"""The report of `chess score`: one page that needs no network and has no scripts."""

import matplotlib

from sparring.chess.pages import score_plots as chess_plots
from sparring.web.pages import STYLE, as_svg, templates_of


def render_score(score: chess_plots.Row) -> str:
    field, figures = [score, *score["others"]], {}
    with matplotlib.rc_context(STYLE):
        if score["bins"]:
            figures["rating"] = as_svg(chess_plots.by_rating(field, score["by_model_rating"]))
        if score["by_quality"]:
            figures["quality"] = as_svg(chess_plots.by_quality(field))
        if score["blunders"]:
            figures["calibration"] = as_svg(chess_plots.calibration(score["blunders"]))
    return (
        templates_of("sparring.chess.pages")
        .get_template("score.html")
        .render(score=score, field=field, figures=figures)
    )
