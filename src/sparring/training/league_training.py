"""The league stage: learners take turns to play and learn, and the league decides whom they meet."""

import functools

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.network import Network
from sparring.agents.storage import load_agent, save_agent
from sparring.league import schedule, selection
from sparring.league.matchmaking import opponent_odds
from sparring.league.roster import League, Member, found_league
from sparring.play.contest import Fixture, Result, paired_fixtures, play_contest
from sparring.play.table import Player
from sparring.training.learner import Learner, Update
from sparring.training.run_folder import Tensors
from sparring.training.session import Session
from sparring.training.yardsticks import score_against_fixed_opponents

_AGENTS_IN_MEMORY = 128
_GAMES_PER_PAIR = 32
_MOST_CHOOSING_ROUNDS = 100
_PROGRESS_GAMES = 20


def open_league(session: Session, clones: dict[str, Agent]) -> None:
    """Store the imitated styles as anchors, and each main agent's starting weights as its first snapshot."""
    recipe, folder, spec = session.recipe, session.folder, session.game.spec
    league = found_league(recipe.league, list(clones))
    anchors = {anchor.style: anchor for anchor in league.frozen("anchor")}
    for style, clone in clones.items():
        # A clone's doubts are not its model's mistakes: sampled coolly, it plays more like the player it imitates.
        anchor = clone.at_temperature(recipe.imitation.anchor_temperature)
        save_agent(anchor, spec, folder.agent_folder(anchors[style].name))
    style = recipe.imitation.start_from or next(iter(clones), "")
    for main in league.learners("main"):
        if clones:
            league.restart(main, anchors[style])
        first = league.snapshot(main)
        save_agent(clones[style] if clones else session.new_network().frozen(), spec, folder.agent_folder(first.name))
        main.origin = main.origin or first.name
    for learner in league.learners():
        if learner.role != "main":
            league.restart(learner, schedule.fresh_start(league, session.random))
    session.state.league, session.state.league_began = league, session.spent
    session.saved = {}
    session.save({})


class LeagueTraining:
    def __init__(self, session: Session, league: League) -> None:
        self._session, self._league, self._settings = session, league, session.recipe.league
        self._frozen_agent = functools.lru_cache(_AGENTS_IN_MEMORY)(self._load)
        self._learners = {member.name: self._new_learner(member) for member in league.learners()}
        for name, state in session.saved.items():
            self._learners[name].restore(state)

    def run(self) -> None:
        session, league = self._session, self._league
        choosing = self._settings.choosing_share if self._settings.choose == "best_worst_case" else 0.0
        # Choosing plays games but learns from none, so it takes no part of a budget in steps.
        span = (session.budget - session.state.league_began) * (1 if session.recipe.budget.steps else 1 - choosing)
        league.clock = session.spent - session.state.league_began
        while league.clock < span:
            self._train_one(span)
        if session.state.finished_at == session.state.steps:
            return
        for learner in league.learners():
            if learner.steps > max((snapshot.steps for snapshot in league.snapshots_of(learner)), default=0):
                self._freeze(learner)
        if choosing:
            self._measure_contenders(choosing)
        session.state.finished_at = session.state.steps
        session.save(self._tensors())

    def _train_one(self, span: float) -> None:
        session, league = self._session, self._league
        member = schedule.next_learner(league, self._settings)
        odds = opponent_odds(league, member, self._settings.matchmaking)
        update = self._learners[member.name].improve(odds, self._agent, league.clock / span)
        for outcome in update.outcomes:
            league.report(member, league.members[outcome.opponent], outcome.score, self._settings)
        # Counting every rollout keeps a learner whose games offer no decisions from taking every turn.
        member.steps += max(1, update.steps)
        session.state.game_seconds += update.game_seconds
        self._log(member, update)
        if schedule.is_ready_to_freeze(league, member, span / self._settings.snapshots, self._settings):
            self._freeze(member)
        session.advance("league", max(1, update.steps), self._tensors)
        league.clock = session.spent - session.state.league_began

    def _freeze(self, member: Member) -> None:
        session, league = self._session, self._league
        agent = self._learners[member.name].agent
        save_agent(agent, session.game.spec, session.folder.agent_folder(league.snapshot(member).name))
        if source := schedule.restart_source(league, member, self._settings, session.random):
            league.restart(member, source)
            self._learners[member.name] = self._new_learner(member)
        if member.role == "main":
            # These games are only shown: they teach nothing and have no part in choosing the run's agent.
            reports = score_against_fixed_opponents(session.game, agent, _PROGRESS_GAMES, session.workers, member.steps)
            session.scores = {name: report.score for name, report in reports.items()}
            session.log("fixed_opponents", session.scores)
            session.log("anchors", {anchor.name: league.score(member, anchor) for anchor in league.frozen("anchor")})
            session.log("league", {"players": len(league.members), "worst_case": selection.worst_case(league, member)})

    def _measure_contenders(self, share: float) -> None:
        session, league = self._session, self._league
        # With a budget in steps, about as many games as the same share of the training played.
        allowance = share * session.state.game_seconds
        for _ in range(_MOST_CHOOSING_ROUNDS):
            pairs = selection.pairs_to_measure(league)
            if not pairs or (allowance <= 0 if session.recipe.budget.steps else session.spent >= session.budget):
                return
            fixtures = [
                fixture
                for a, b in pairs
                for fixture in paired_fixtures(self._player(a), self._player(b), _GAMES_PER_PAIR, session.random)
            ]
            for result in self._play(fixtures):
                player, opponent = (
                    league.members[result.fixture.player.name],
                    league.members[result.fixture.opponent.name],
                )
                league.report(player, opponent, result.score, self._settings)
                allowance -= result.seconds
            session.advance("choosing", 0, self._tensors)

    def _play(self, fixtures: list[Fixture]) -> list[Result]:
        session = self._session
        parts = min(session.workers.count, len(fixtures))

        def play(job: tuple[int, np.random.Generator]) -> list[Result]:
            cutoff = session.recipe.rollout.cutoff_seconds
            return play_contest(session.game, fixtures[job[0] :: parts], job[1], cutoff_seconds=cutoff).results

        return [result for part in session.workers.map(play, enumerate(session.random.spawn(parts))) for result in part]

    def _new_learner(self, member: Member) -> Learner:
        session = self._session
        assert member.origin is not None
        network = self._network_from(member.origin)
        teacher = self._network_from(member.teacher) if member.teacher else None
        random = session.random.spawn(1)[0]
        return Learner(member.name, network, teacher, session.game, session.recipe, session.workers, random)

    def _network_from(self, name: str) -> Network:
        agent = self._frozen_agent(name)
        if self._league.members[name].role == "anchor":
            agent = agent.at_temperature(1 / self._session.recipe.imitation.anchor_temperature)
        return self._session.new_network(agent)

    def _load(self, name: str) -> Agent:
        return load_agent(self._session.folder.agent_folder(name), self._session.game.spec)

    def _agent(self, name: str) -> Agent:
        return self._learners[name].agent if name in self._learners else self._frozen_agent(name)

    def _player(self, member: Member) -> Player:
        return Player(member.name, self._agent(member.name))

    def _tensors(self) -> Tensors:
        return {name: learner.descent.state() for name, learner in self._learners.items()}

    def _log(self, member: Member, update: Update) -> None:
        figures = dict(update.figures)
        if update.outcomes:
            figures["score"] = float(np.mean([outcome.score for outcome in update.outcomes]))
            figures["cut_off"] = float(np.mean([outcome.cut_off for outcome in update.outcomes]))
        self._session.log(member.name, figures)
