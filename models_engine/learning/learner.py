"""One stream's learner."""

import json
from collections.abc import Collection, Sequence

import numpy as np
from scipy import special

from models_engine.arrays import Floats, Ints
from models_engine.learning.contract import Budget, Check, Explanation, Profile, Records, Request, Scores
from models_engine.learning.moments import Moments

VERSION = 1


class Learner:
    def __init__(self, features: int, model: str = "auto", strategy: str = "auto") -> None:
        self.features, self.model, self.strategy = features, model, strategy
        self._all = Moments.of(np.empty((0, features)))
        self._states: dict[int, Moments] = {}
        self._labels: dict[int, int] = {}
        self._ids: Ints = np.empty(0, np.int64)
        self._values: Floats = np.empty((0, features))
        self._checks: list[Check] = []
        self._asked = self._seen = 0

    def _spread(self) -> Floats:
        spread = np.sqrt(self._all.scatter / np.maximum(self._all.count, 1))
        return np.where(spread > 0, spread, 1)

    def _joint(self, values: Floats) -> Floats:
        spread, total = self._spread(), sum(self._labels.values())
        scaled = (values - self._all.mean) / spread
        columns = []
        for state, moments in [*self._states.items(), (0, Moments.of(values[:0]))]:
            n, mean = moments.count, (moments.mean - self._all.mean) / spread
            width = (1 + moments.scatter / spread**2 + n / (n + 1) * mean**2) * (n + 2) / (n + 1)
            terms = special.gammaln(n / 2 + 1) - special.gammaln(n / 2 + 0.5) - np.log(np.pi * width) / 2
            terms = terms - (n / 2 + 1) * np.log1p((scaled - n * mean / (n + 1)) ** 2 / width)
            prior = (self._labels[state] / total + 1 / len(self._labels)) / 2 if state else 0.01
            columns.append(np.nansum(terms, axis=1) + np.log(prior))
        return np.column_stack(columns)

    def _score(self, values: Floats) -> Scores:
        if not self._states:
            return Scores(np.zeros(len(values), np.int64), np.full(len(values), np.nan), np.full(len(values), np.nan))
        joint = self._joint(values)
        known = special.softmax(joint[:, :-1], axis=1)
        states = np.array(list(self._states))[known.argmax(axis=1)]
        return Scores(states, known.max(axis=1), special.softmax(joint, axis=1)[:, -1])

    def observe(self, records: Records) -> Scores:
        self._all += Moments.of(records.values)
        self._ids = np.concatenate([self._ids, records.ids])[-1024:]
        self._values = np.concatenate([self._values, records.values])[-1024:]
        return self._score(records.values)

    def teach(self, records: Records, states: Ints, previous: Ints, kinds: Sequence[str]) -> None:
        if self._states:
            said = self._score(records.values[-200:])
            rows = zip(records.ids[-200:], kinds[-200:], said.states, said.probabilities, states[-200:], strict=True)
            self._checks += [Check(int(i), k, int(s), float(p), int(y)) for i, k, s, p, y in rows if y > 0]
            self._checks = self._checks[-200:]
        for state in np.unique(previous[previous > 0]).tolist():
            if state in self._states:
                self._states[state] -= Moments.of(records.values[previous == state])
                self._labels[state] -= int((previous == state).sum())
                if self._labels[state] <= 0:
                    del self._states[state], self._labels[state]
        for state in np.unique(states[states > 0]).tolist():
            moments = Moments.of(records.values[states == state])
            self._states[state] = self._states[state] + moments if state in self._states else moments
            self._labels[state] = self._labels.get(state, 0) + int((states == state).sum())
        keep = ~np.isin(self._ids, records.ids[states != 0])
        self._seen = int(self._ids.max(initial=self._seen))
        self._ids, self._values = self._ids[keep], self._values[keep]
        self._asked += sum(map(bool, kinds))

    def revise(self, records: Records, labels: Ints) -> Scores:
        scores, known = self._score(records.values), labels > 0
        return Scores(
            np.where(known, labels, scores.states),
            np.where(known, 1, scores.probabilities),
            np.where(known, 0, scores.novelties),
        )

    def requests(self, budget: Budget, leased: Sequence[int], avoid: Collection[int], limit: int) -> list[Request]:
        free = ~np.isin(self._ids, [*leased, *avoid])
        ids, values = self._ids[free], self._values[free]
        if not len(ids) or budget.left <= 0:
            return []
        if not self._states:
            distance = np.nansum(((values - self._all.mean) / self._spread()) ** 2, axis=1)
            first = Request(int(ids[distance.argmin()]), "first", "A typical record, to name the first state.", False)
            return [] if leased else [first]
        joint, kind = self._joint(values)[:, :-1], self.strategy
        if kind in ("auto", "alternating"):
            kind = "entropy" if self._asked % 2 and len(self._states) > 1 else "likelihood"
        if kind == "entropy":
            cost, reason = -special.entr(special.softmax(joint, axis=1)).sum(axis=1), "The model is torn."
        elif kind == "likelihood":
            cost, reason = special.logsumexp(joint, axis=1), "It fits the known states least."
            cost = cost + 1e9 * (ids <= self._seen)
        else:
            cost, reason = np.sin(ids * 12345.678), "Drawn at random."
        order = np.argsort(cost, kind="stable")[: min(budget.left, limit)]
        return [Request(int(ids[row]), kind, reason, False) for row in order]

    def explain(self, values: Floats, id: int) -> Explanation:
        if not self._states:
            return Explanation({}, float("nan"), 0, np.full(self.features, np.nan))
        known = special.softmax(self._joint(values[None])[0, :-1])
        profile = self.profiles()[known.argmax()]
        return Explanation(
            dict(zip(self._states, known.tolist(), strict=True)),
            float(self._score(values[None]).novelties[0]),
            profile.state,
            (values - profile.mean) / profile.spread,
        )

    def profiles(self) -> list[Profile]:
        return [
            Profile(state, self._labels[state], m.mean, np.sqrt((m.scatter + self._spread() ** 2) / (m.count + 1)))
            for state, m in self._states.items()
        ]

    def checks(self) -> list[Check]:
        return list(self._checks)

    def doubts(self, limit: int) -> list[Check]:
        return [c for c in self._checks if c.predicted != c.label and c.probability > 0.99][:limit]

    def to_bytes(self) -> bytes:
        def plain(m: Moments) -> list[list[float]]:
            return [m.count.tolist(), m.mean.tolist(), m.scatter.tolist()]

        states = [[state, self._labels[state], plain(m)] for state, m in self._states.items()]
        head = [VERSION, self.features, self.model, self.strategy, self._asked, self._seen, plain(self._all), states]
        head += [[list(vars(check).values()) for check in self._checks], len(self._ids)]
        return json.dumps(head).encode() + b"\n" + self._ids.tobytes() + self._values.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Learner":
        head, body = bytes(data).split(b"\n", 1)
        version, features, model, strategy, asked, seen, overall, states, checks, rows = json.loads(head)
        if version != VERSION:
            raise ValueError("The stored learner has another version.")
        learner = cls(features, model, strategy)
        learner._asked, learner._seen, learner._all = asked, seen, Moments(*np.array(overall))
        learner._states = {state: Moments(*np.array(moments)) for state, _, moments in states}
        learner._labels = {state: labels for state, labels, _ in states}
        learner._checks = [Check(*check) for check in checks]
        learner._ids = np.frombuffer(body, np.int64, rows)
        learner._values = np.frombuffer(body, offset=8 * rows).reshape(rows, features)
        return learner
