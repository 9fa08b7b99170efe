"""The league stage: learners take turns to play and learn, and the league decides whom they meet."""

import functools

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.storage import load_agent, new_agent, save_agent
from sparring.league import schedule, selection
from sparring.league.conduct import Conduct
from sparring.league.matchmaking import opponent_odds, thinned
from sparring.league.roster import League, Member, found_league
from sparring.learning.roles import Role
from sparring.play.pursuit import Repertoire
from sparring.play.rollout import Outcomes
from sparring.play.table import Player
from sparring.runs import league_measures
from sparring.runs.awake import awake_seconds
from sparring.runs.session import Session
from sparring.runtime.runner import Crew, Update

_AGENTS_IN_MEMORY = 32
_MOST_MEASURING = 0.05


def open_league(session: Session, clones: dict[str, Agent], start_from: str) -> None:
    """Store the imitated styles as anchors, and each main agent's starting weights as its first snapshot."""
    recipe, folder, game = session.recipe, session.folder, session.game
    league = found_league(recipe.league, list(clones))
    anchors = {anchor.style: anchor for anchor in league.frozen("anchor")}
    for style, clone in clones.items():
        # A clone's doubts are not its model's mistakes: sampled coolly, it plays more like the player it imitates.
        anchor = clone.at_temperature(recipe.imitation.anchor_temperature)
        save_agent(anchor, game, folder.agent_folder(anchors[style].name), is_free=True)
    start = clones[start_from] if clones else new_agent(session.state.architecture, session.new_network().arrays())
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
    session.state.history = [league_measures.against_fixed_opponents(session, first_main, final=False)]
    session.state.league, session.state.league_began = league, session.spent
    session.saved = {}
    session.save({})


def _bonus(session: Session, member: Member) -> dict[str, float]:
    """A member's own reward weights. An exploiter may also draw one kind of thing to favour, each time it starts."""
    reward, kinds = session.recipe.reward, session.game.spec.strategy_events
    bonus = {}
    if reward.exploiter_bonus and kinds and member.role != "main":
        bonus[kinds[session.random.integers(len(kinds))]] = reward.exploiter_bonus
    return bonus | reward.members.get(member.role, {}) | reward.members.get(member.name, {})


class LeagueTraining:
    def __init__(self, session: Session, league: League, crew: Crew) -> None:
        self._crew = crew
        self._session, self._league, self._settings = session, league, session.recipe.league
        self._seconds_measuring = 0.0
        self._frozen_agent = functools.lru_cache(_AGENTS_IN_MEMORY)(self._load)
        for member in league.learners():
            self._enlist(member, session.saved.get(member.name))

    def run(self) -> None:
        session, league = self._session, self._league
        choosing = self._settings.choosing_share if self._settings.choose == "best_worst_case" else 0.0
        # Choosing plays games but learns from none, so it takes no part of a budget in steps.
        span = (session.budget - session.state.league_began) * (1 if session.recipe.budget.steps else 1 - choosing)
        league.clock = session.spent - session.state.league_began
        while league.clock < span:
            session.state.final = None
            self._begin_updates(span / self._settings.snapshots)
            if update := self._crew.finish():
                self._record(update, span / self._settings.snapshots)
            session.advance("league", max(1, update.steps) if update else 0, self._crew.states)
            league.clock = session.spent - session.state.league_began
        if session.state.finished_at == session.state.steps:
            return
        for learner in league.learners():
            if learner.steps > max((snapshot.steps for snapshot in league.snapshots_of(learner)), default=0):
                self._freeze(learner)
        if choosing:
            save = functools.partial(session.advance, "choosing", 0, self._crew.states)
            league_measures.measure_contenders(session, league, self._player, save)
        session.save(self._crew.states())
        with session.interruptible("rating"):
            league_measures.measure_panel(session, league, self._player)
        session.state.finished_at = session.state.steps
        session.save(None)

    def _begin_updates(self, period: float) -> None:
        session, league, settings = self._session, self._league, self._settings
        while member := schedule.next_learner(league, settings, self._crew.idle(), session.recipe.rollout.decisions):
            odds = thinned(opponent_odds(league, member, settings.matchmaking), session.random)
            self._crew.begin(member.name, odds, self._player, schedule.progress_of(league, member, period, settings))

    def _record(self, update: Update, period: float) -> None:
        session, league, settings = self._session, self._league, self._settings
        member = league.members[update.name]
        self._report(member, update.outcomes)
        # Counting every rollout keeps a learner whose games offer no decisions from taking every turn.
        member.steps += max(1, update.steps)
        session.state.game_seconds += update.game_seconds
        session.log(member.name, update.figures)
        if schedule.is_ready_to_freeze(league, member, period, settings):
            self._freeze(member)

    def _report(self, member: Member, outcomes: Outcomes) -> None:
        session, league = self._session, self._league
        if not len(outcomes.score):
            return
        for name in dict.fromkeys(outcomes.opponent.tolist()):
            games = outcomes.opponent == name
            league.report(member, league.members[name], outcomes.score[games], self._settings)
        if member.role != "main":
            targets = league.learners("main") if member.role == "main_exploiter" else league.frozen()
            games = np.isin(outcomes.opponent, [target.name for target in targets])
            conduct = member.conduct or Conduct()
            member.conduct = conduct.plus(session.game.spec.events, outcomes.score[games], outcomes.counts[games])
        session.state.games += len(outcomes.score)
        session.log(member.name, {"score": outcomes.score.mean(), "cut_off": outcomes.cut_off.mean()})

    def _freeze(self, member: Member) -> None:
        session, league = self._session, self._league
        agent, name = self._crew.snapshot(member.name, self._settings.temperature), league.snapshot(member).name
        save_agent(agent, session.game, session.folder.agent_folder(name))
        if source := schedule.restart_source(league, member, self._settings, session.random):
            league.restart(member, source)
            member.bonus = _bonus(session, member)
            self._enlist(member)
        if member.role == "main":
            session.log("anchors", {anchor.name: league.score(member, anchor) for anchor in league.frozen("anchor")})
            session.log("league", {"players": len(league.members), "worst_case": selection.worst_case(league, member)})
            self._mark_progress(Player(name, agent, limits=session.game.spec.limits))

    def _mark_progress(self, snapshot: Player) -> None:
        """Where even a few games take long, some snapshots go unmeasured rather than eat a budget in minutes."""
        session, began = self._session, awake_seconds()
        if not session.recipe.budget.steps and self._seconds_measuring > _MOST_MEASURING * session.state.seconds:
            return
        milestone = league_measures.against_fixed_opponents(session, snapshot, final=False)
        self._seconds_measuring += awake_seconds() - began
        session.state.history.append(milestone)
        session.log("fixed_opponents", {opponent: score.score for opponent, score in milestone.scores.items()})
        if milestone.exploitability is not None:
            session.log("league", {"exploitability": milestone.exploitability})

    def _enlist(self, member: Member, state: dict[str, np.ndarray] | None = None) -> None:
        session = self._session
        assert member.origin is not None
        teacher = self._frozen_agent(member.teacher) if member.teacher else None
        # As in AlphaStar, main agents are the ones that follow people's strategies, and coaches; exploiters are free.
        is_main = member.role == "main"
        repertoire = self._repertoire() if is_main else None
        role = Role(member.name, self._frozen_agent(member.origin), teacher, member.bonus, repertoire, (), is_main)
        self._crew.enlist(role, session.random.spawn(1)[0], state)

    def _repertoire(self) -> Repertoire | None:
        state, settings = self._session.state, self._session.recipe.strategy
        if not (state.architecture.strategy and state.strategies):
            return None
        strategies, counts = zip(*state.strategies, strict=True)
        return Repertoire(
            state.architecture.strategy,
            np.array(strategies, np.int8),
            np.sqrt(counts) / np.sqrt(counts).sum(),  # Rare strategies need practice too.
            settings.share,
            (settings.keep_order, settings.keep_made),
            settings.rewarded,
            (settings.order_weight, settings.made_weight),
        )

    def _load(self, name: str) -> Agent:
        return load_agent(self._session.folder.agent_folder(name), self._session.game.spec)

    def _player(self, name: str) -> Player:
        agent = self._frozen_agent(name) if self._league.members[name].frozen else self._crew.agent(name)
        # Anchors stand in for the recorded players, whom the limits did not bind.
        is_free = self._league.members[name].role == "anchor"
        return Player(name, agent, limits=None if is_free else self._session.game.spec.limits)
