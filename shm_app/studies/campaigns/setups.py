"""What a campaign varies and measures, and how its stored rows become the planners' arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from models_engine.arrays import Floats
from models_engine.errors import InputError
from models_engine.planning.edges import Response
from models_engine.planning.ramps import (
    CRITERIA,
    DEFAULT_ALPHA,
    DEFAULT_POINTS,
    Log,
    RampSettings,
    alpha_for,
    margin,
)
from models_engine.planning.rules import Rule
from models_engine.planning.space import Factor, Space
from shm_app.studies.campaigns import tables
from shm_app.studies.campaigns.models import Campaign

Row = list[Any]
"""The factors and then the measured columns: a number, a level or None for each."""


@dataclass(frozen=True)
class Measured:
    name: str
    nominal: bool = False
    goal: str = ""


@dataclass(frozen=True)
class Safety:
    """The settings of a safe campaign. The `indicator` column is safe from `lower` to `upper`."""

    indicator: str
    lower: float | None = None
    upper: float | None = None
    alpha: float | None = None
    total_risk: float | None = None
    ramps: int | None = None
    points: int = DEFAULT_POINTS
    lags: int | None = None
    output_lags: int = 0
    criterion: str = CRITERIA[0]

    @property
    def risk_per_ramp(self) -> float:
        if self.total_risk is None and self.ramps is None:
            return DEFAULT_ALPHA if self.alpha is None else self.alpha
        if self.total_risk is None or self.ramps is None or self.alpha is not None:
            raise InputError("Give either a risk per ramp (alpha), or a total risk together with a number of ramps.")
        return alpha_for(self.total_risk, self.ramps)

    def margins(self, measured: Floats) -> Floats:
        return margin(measured, 0.0 if self.lower is None and self.upper is None else self.lower, self.upper)


@dataclass(frozen=True)
class Setup:
    """In a safe campaign the factors are the inputs, and the one response is the output."""

    factors: tuple[Factor, ...]
    responses: tuple[Measured, ...] = ()
    disallowed: tuple[str, ...] = ()
    safety: Safety | None = None
    version: int = 1

    @staticmethod
    def of(campaign: Campaign) -> "Setup":
        return msgspec.convert(campaign.setup, Setup)

    @staticmethod
    def given(settings: dict[str, Any]) -> "Setup":
        """From settings whose types are already checked."""
        return Setup(
            tuple(Factor(**factor) for factor in settings["factors"]),
            tuple(Measured(**response) for response in settings["responses"]),
            tuple(settings["disallowed"]),
            Safety(**settings["safety"]) if settings.get("safety") else None,
        )

    @property
    def measured(self) -> tuple[Measured, ...]:
        if self.safety and tables.among(self.safety.indicator, [self.responses[0].name]) is None:
            return (*self.responses, Measured(self.safety.indicator))
        return self.responses

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors] + [column.name for column in self.measured]

    @property
    def space(self) -> Space:
        return Space(self.factors, [Rule(text, self.factors) for text in self.disallowed])

    def ramp_settings(self, safety: Safety) -> RampSettings:
        lags = safety.lags, safety.output_lags
        return RampSettings(self.factors, safety.risk_per_ramp, safety.points, *lags, safety.criterion)

    def check(self, kind: str) -> None:
        if (kind == Campaign.Kind.SAFE) != (self.safety is not None):
            raise InputError("A safe campaign needs its safety settings, and no other kind takes them.")
        if kind == Campaign.Kind.BOUNDARY and not self.responses:
            raise InputError("Boundary exploration needs at least one response.")
        if self.safety:
            if len(self.responses) != 1 or self.responses[0].nominal:
                raise InputError("A safe campaign has exactly one output, and it is a number.")
            if self.disallowed or any(factor.levels for factor in self.factors):
                raise InputError("A ramp needs numeric inputs, and takes no disallowed combinations.")
            if len(self.measured) == 1 and self.safety.lower is None and self.safety.upper is None:
                raise InputError("Safety is judged on the output, so give its lowest or highest safe value.")
            self.ramp_settings(self.safety)
            self.safety.margins(np.zeros(0))
        for response in self.responses:
            if response.goal and (response.nominal or kind != Campaign.Kind.BOUNDARY):
                raise InputError("Only a numeric response of a boundary campaign can have a goal.")
            if response.goal:
                tables.target(response.goal)
        for factor in self.space.factors:
            tables.check_distinct(factor.levels)
        tables.check_distinct(self.names)

    def runs(self, rows: Sequence[Row]) -> Floats:
        return np.column_stack([_numbers(rows, j, factor) for j, factor in enumerate(self.factors)])

    def observed(self, rows: Sequence[Row]) -> list[Response]:
        responses = []
        for j, measured in enumerate(self.measured, len(self.factors)):
            levels = tables.levels(row[j] for row in rows) if measured.nominal else ()
            responses.append(
                Response(measured.name, _numbers(rows, j, Factor(measured.name, levels=levels)), measured.nominal)
            )
        return responses

    def log(self, rows: Sequence[Row], safety: Safety) -> Log:
        observed = self.observed(rows)
        return Log(self.runs(rows), observed[0].values, safety.margins(observed[-1].values))


def _numbers(rows: Sequence[Row], position: int, column: Factor) -> Floats:
    cells = [row[position] for row in rows]
    return tables.level_indices(cells, column) if column.levels else np.array(cells, dtype=float)
