"""The league stage: learners take turns to play and learn, and the league decides whom they meet."""

import functools

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.batch_agent import BatchAgent
from sparring.agents.storage import save_agent
from sparring.league import schedule, selection
from sparring.league.event_statistics import EventStatistics
from sparring.league.matchmaking import opponent_odds, thinned
from sparring.league.roster import League, Member, found_league
from sparring.measure.scores import Tally
from sparring.play.actor import UNDER_A_STRATEGY, LearnerSpec
from sparring.play.player import Player
from sparring.play.strategy_conditioning import StrategyPool
from sparring.runs import league_measures
from sparring.runs.awake import awake_seconds
from sparring.runs.training_session import TrainingSession
from sparring.runtime.runner import Learners, UpdateResult

_MOST_MEASURING = 0.03  # Of a budget in minutes, for following the main agent's progress.
_SNAPSHOTS_TO_A_SLOW_MARK = 6


def open_league(session: TrainingSession, clones: dict[str, Agent], start_from: str, blank: Agent) -> None:
    """Store the imitated styles as anchors, and each main agent's starting weights as its first snapshot."""
    recipe, folder, game = session.recipe, session.folder, session.game
    league = found_league(recipe.league, list(clones))
    anchors = {anchor.style: anchor for anchor in league.frozen("anchor")}
    for style, clone in clones.items():
        # Anchors sample at a low temperature: the clone's uncertainty is noise that the recorded player did not have.
        anchor = clone.at_temperature(recipe.imitation.anchor_temperature)
        save_agent(anchor, game, folder.agent_folder(anchors[style].name), is_free=True)
    start = clones[start_from] if clones else blank
    for main in league.learners("main"):
        if clones:
            league.restart(main, anchors[start_from])
        first = league.snapshot(main)
        save_agent(start, game, folder.agent_folder(first.name))
        main.origin = main.origin or first.name
    for learner in league.learners():
        if learner.role != "main":
            league.restart(learner, schedule.fresh_start(league, session.random))
        learner.bonus = _bonus(session, learner)
    first_main = Player(league.frozen("main")[0].name, start, limits=game.spec.limits)
    deadline = session.deadline(_MOST_MEASURING * session.meter.total)
    session.state.history = [league_measures.against_fixed_opponents(session, first_main, deadline, final=False)]
    session.state.league, session.state.league_began = league, session.meter.spent
    session.saved = {}
    session.folder.save(session.state, {})


def _bonus(session: TrainingSession, member: Member) -> dict[str, float]:
    """A member's own reward weights. An exploiter may also draw one kind of thing to favour, each time it starts."""
    reward, kinds = session.recipe.reward, session.game.spec.strategy_events
    bonus = {}
    if reward.exploiter_bonus and kinds and member.role != "main":
        bonus[kinds[session.random.integers(len(kinds))]] = reward.exploiter_bonus
    return bonus | reward.members.get(member.role, {}) | reward.members.get(member.name, {})


class LeagueTraining:
    def __init__(self, session: TrainingSession, league: League, learners: Learners) -> None:
        self._learners = learners
        self._session, self._league, self._settings = session, league, session.recipe.league
        self._seconds_measuring = 0.0
        for member in league.learners():
            self._add_learner(member, session.saved.get(member.name))

    def run(self) -> None:
        session, league = self._session, self._league
        choosing = self._settings.choosing_share if self._settings.choose == "best_worst_case" else 0.0
        # Choosing plays games but learns from none, so it takes no part of a budget in steps.
        span = (session.meter.total - session.state.league_began) * (1 if session.recipe.budget.steps else 1 - choosing)
        league.clock = session.meter.spent - session.state.league_began
        while league.clock < span:
            session.state.final = session.state.choice = league.chosen = None
            steps = self._update(schedule.next_learner(league, self._settings), span / self._settings.snapshots)
            session.advance("league", steps, self._learners.states)
            league.clock = session.meter.spent - session.state.league_began
        if session.state.finished_at == session.state.steps:
            return
        for learner in league.learners():
            if learner.steps > max((snapshot.steps for snapshot in league.snapshots_of(learner)), default=0):
                self._freeze(learner)
        if choosing:
            save = functools.partial(session.advance, "choosing", 0, self._learners.states)
            league_measures.measure_contenders(session, league, save)
        session.folder.save(session.state, self._learners.states())

    def _update(self, member: Member, period: float) -> int:
        """One rollout of a learner, and what follows from it. Returns the steps that it counts as."""
        session, league, settings = self._session, self._league, self._settings
        odds = thinned(opponent_odds(league, member, settings.matchmaking), session.random)
        progress = schedule.progress_of(league, member, period, settings)
        update = self._learners.update(member.name, odds, session.frozen_player, progress)
        # Counting every rollout keeps a learner whose games offer no decisions from taking every turn.
        steps = max(1, update.steps)
        member.steps += steps
        session.state.game_seconds += update.game_seconds
        session.log(member.name, update.figures | self._report(member, update) | {"workers": session.games.group.count})
        if schedule.is_ready_to_freeze(league, member, period, settings):
            self._freeze(member)
        return steps

    def _report(self, member: Member, update: UpdateResult) -> dict[str, float]:
        """Tell the league of the games that ended. Returns their figures."""
        session, league = self._session, self._league
        if (total := update.total) is None:
            return {}
        results = {name: tally for name, tally in update.results.items() if name != UNDER_A_STRATEGY}
        for name, tally in results.items():
            league.report(member, league.members[name], tally, self._settings)
        is_main_exploiter = member.role == "main_exploiter"
        on_target = [t for name, t in results.items() if league.members[name].frozen != is_main_exploiter]
        if member.role != "main" and on_target:
            conduct = member.conduct or EventStatistics()
            member.conduct = conduct.plus(session.game.spec.events, functools.reduce(Tally.plus, on_target))
        session.state.games += total.games
        return {"score": total.points / total.games, "cut_off": total.cut_off / total.games}

    def _freeze(self, member: Member) -> None:
        session, league = self._session, self._league
        agent, name = self._learners.snapshot(member.name, self._settings.temperature), league.snapshot(member).name
        save_agent(agent, session.game, session.folder.agent_folder(name))
        if source := schedule.restart_source(league, member, self._settings, session.random):
            league.restart(member, source)
            member.bonus = _bonus(session, member)
            self._add_learner(member)
        if member.role == "main":
            session.log("anchors", {anchor.name: league.score(member, anchor) for anchor in league.frozen("anchor")})
            session.log("league", {"players": len(league.members), "worst_case": selection.worst_case(league, member)})
            self._mark_progress(Player(name, agent, limits=session.game.spec.limits))

    def _mark_progress(self, snapshot: Player) -> None:
        """Where even a few games take long, some snapshots go unmeasured rather than eat a budget in minutes."""
        session, began = self._session, awake_seconds()
        if not session.recipe.budget.steps and self._seconds_measuring > _MOST_MEASURING * session.state.seconds:
            return
        # A budget in steps cannot ask the clock. In torch a few long games cost nearly as much as many.
        is_slow = session.recipe.budget.steps and isinstance(snapshot.policy, BatchAgent)
        if is_slow and len(self._league.frozen("main")) % _SNAPSHOTS_TO_A_SLOW_MARK:
            return
        deadline = session.deadline(min(_MOST_MEASURING * session.meter.total, session.meter.seconds_left))
        evaluation = league_measures.against_fixed_opponents(session, snapshot, deadline, final=False)
        self._seconds_measuring += awake_seconds() - began
        session.state.history.append(evaluation)
        session.log("fixed_opponents", {opponent: score.score for opponent, score in evaluation.scores.items()})
        if evaluation.exploitability is not None:
            session.log("league", {"exploitability": evaluation.exploitability})

    def _add_learner(self, member: Member, state: dict[str, np.ndarray] | None = None) -> None:
        session = self._session
        assert member.origin is not None
        teacher = session.frozen_agent(member.teacher) if member.teacher else None
        # As in AlphaStar, main agents are the ones that follow people's strategies, and coaches; exploiters are free.
        is_main = member.role == "main"
        pool = self._strategy_pool() if is_main else None
        start = session.frozen_agent(member.origin)
        spec = LearnerSpec(member.name, start, teacher, member.bonus, strategy_pool=pool, is_coached=is_main)
        self._learners.add_learner(spec, session.random.spawn(1)[0], state)

    def _strategy_pool(self) -> StrategyPool | None:
        state = self._session.state
        if not (state.architecture.strategy and state.strategies):
            return None
        strategies, counts = zip(*state.strategies, strict=True)
        odds = np.sqrt(counts)  # Rare strategies need practice too.
        return StrategyPool(state.architecture.strategy, np.array(strategies, np.int8), odds / odds.sum())
