"""What the campaign endpoints take and give."""

from typing import Any

from rest_framework import serializers

from labeling.api.base import Input
from labeling.api.jobs import JobReply
from models_engine.arrays import LARGEST_VALUE
from models_engine.planning.ramps import CRITERIA, DEFAULT_ALPHA, DEFAULT_POINTS
from models_engine.planning.space import MAX_FACTORS, MAX_LEVELS, MAX_NEW_RUNS, MAX_RESPONSES
from shm_app.studies.campaigns.models import Campaign, Round
from shm_app.studies.campaigns.results import MAX_RESULTS
from shm_app.studies.campaigns.rows import LONGEST_LEVEL

MAX_FILE_BYTES = 16 * 2**20


def _number(help_text: str) -> serializers.FloatField:
    limits: dict[str, Any] = {"min_value": -LARGEST_VALUE, "max_value": LARGEST_VALUE}
    return serializers.FloatField(required=False, allow_null=True, help_text=help_text, **limits)


class FactorSettings(Input):
    name = serializers.CharField(max_length=100)
    low = _number("The lower bound of a continuous factor.")
    high = _number("Its upper bound.")
    levels = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_LEVEL), max_length=MAX_LEVELS, required=False
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("levels"):
            return {"name": attrs["name"], "levels": tuple(attrs["levels"])}
        if attrs.get("low") is None or attrs.get("high") is None:
            raise serializers.ValidationError(f"{attrs['name']} needs a low and a high bound, or levels.")
        return {key: attrs[key] for key in ("name", "low", "high")}


class ResponseSettings(Input):
    name = serializers.CharField(max_length=100)
    nominal = serializers.BooleanField(default=False, help_text="Its values are words, such as pass and fail.")
    goal = serializers.CharField(max_length=40, default="", allow_blank=True, help_text="min, max or a target value.")


class SafetySettings(Input):
    indicator = serializers.CharField(max_length=100, help_text="A measured column. It may be the output.")
    lower = _number("The indicator's lowest safe value. With neither limit, 0 or more is safe.")
    upper = _number("Its highest safe value.")
    alpha = _number(f"The risk allowed per ramp. Default: {DEFAULT_ALPHA}.")
    total_risk = _number("Instead of alpha: the risk of all ramps together.")
    ramps = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=100_000)
    points = serializers.IntegerField(default=DEFAULT_POINTS)
    lags = serializers.IntegerField(
        default=None, allow_null=True, help_text="Earlier inputs to model. Null: as needed."
    )
    output_lags = serializers.IntegerField(default=0, help_text="Earlier outputs to model (NARX).")
    criterion = serializers.ChoiceField(CRITERIA, default=CRITERIA[0])


class CampaignSettings(Input):
    name = serializers.CharField(max_length=200)
    factors = serializers.ListField(child=FactorSettings(), max_length=MAX_FACTORS, help_text="Or a ramp's inputs.")
    responses = serializers.ListField(
        child=ResponseSettings(), max_length=MAX_RESPONSES, default=list, help_text="Or a safe campaign's one output."
    )
    disallowed = serializers.ListField(
        child=serializers.CharField(), max_length=50, default=list, help_text="Such as “A + B > 1 and C = wet”."
    )
    safety = SafetySettings(required=False, allow_null=True)


class NewCampaign(CampaignSettings):
    kind = serializers.ChoiceField(Campaign.Kind.values)


class CampaignReply(NewCampaign):
    id = serializers.IntegerField()
    results = serializers.IntegerField(help_text="How many runs or points are stored.")
    rounds = serializers.IntegerField(help_text="The number of the latest round.")


class Upload(Input):
    file = serializers.FileField()

    def validate_file(self, file: Any) -> Any:
        if file.size > MAX_FILE_BYTES:
            raise serializers.ValidationError(f"The limit is {MAX_FILE_BYTES // 2**20} MiB.")
        return file


class NewResults(Input):
    results = serializers.ListField(
        child=serializers.DictField(), max_length=MAX_RESULTS, help_text="Each run or point, as column: value."
    )


class ReceiptReply(serializers.Serializer[Any]):
    accepted = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    not_run = serializers.IntegerField(help_text="Rows without a measured value, which were left out.")


class EntryReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    user = serializers.CharField()
    origin = serializers.CharField(help_text="The name of the file, if there was one.")
    created_at = serializers.DateTimeField()
    results = serializers.ListField(child=serializers.DictField())
    rounds = serializers.ListField(child=serializers.IntegerField(allow_null=True))
    reasons = serializers.ListField(child=serializers.CharField())


class NewRound(Input):
    runs = serializers.IntegerField(required=False, min_value=1, max_value=MAX_NEW_RUNS, help_text="Not for ramps.")
    gaps = serializers.IntegerField(default=0, min_value=0, help_text="How many of a boundary round's runs fill gaps.")


class RoundReply(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    status = serializers.ChoiceField(Round.Status.values)
    job = JobReply(allow_null=True)
    runs = serializers.ListField(child=serializers.DictField(), help_text="The runs, or the points of the ramp.")
    reasons = serializers.ListField(child=serializers.CharField())
    risk = serializers.FloatField(allow_null=True, help_text="The probability that any point of the ramp is unsafe.")
    refusal = serializers.CharField(help_text="Why nothing is proposed.")
    approved_by = serializers.CharField(allow_null=True)
    findings = serializers.DictField(
        help_text="`screenings` of factors, or a ramp's `forecast`, `headroom`, `regions`."
    )
