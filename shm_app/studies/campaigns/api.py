"""A structure's test campaigns, their rounds and their results."""

from dataclasses import asdict
from typing import Any

from django.db.models import Sum
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.access import Rule
from labeling.api.base import Endpoint, valid
from labeling.api.files.exports import csv_headers
from labeling.api.jobs import JobReply
from labeling.api.wire import JSONParser
from labeling.models import Structure
from models_engine.errors import InputError
from shm_app.studies.campaigns import campaigns, downloads, results, rounds, rows, shapes
from shm_app.studies.campaigns.models import Campaign, Round
from shm_app.studies.campaigns.setups import Setup

CSV = {(200, "text/csv"): OpenApiTypes.STR}


def describe(campaign: Campaign) -> dict[str, Any]:
    return {
        "id": campaign.pk,
        "kind": campaign.kind,
        **_settings(campaign),
        "results": campaign.entries.aggregate(total=Sum("count", default=0))["total"],
        "rounds": campaign.rounds.count(),
    }


def describe_round(campaign: Campaign, proposal: Round) -> dict[str, Any]:
    names = [factor.name for factor in Setup.of(campaign).factors]
    return {
        name: getattr(proposal, name) for name in ("number", "status", "reasons", "risk", "refusal", "findings")
    } | {
        "job": JobReply(proposal.job).data if proposal.job else None,
        "runs": [dict(zip(names, run, strict=True)) for run in proposal.runs],
        "approved_by": proposal.approved_by and proposal.approved_by.username,
    }


def _settings(campaign: Campaign) -> dict[str, Any]:
    return {"name": campaign.name} | {key: value for key, value in campaign.setup.items() if key != "version"}


class Campaigns(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ENGINEER}

    @extend_schema(operation_id="structures_campaigns_list", responses=shapes.CampaignReply(many=True))
    def get(self, request: Request, structure: Structure) -> Response:
        """The structure's test campaigns, newest first."""
        return Response([describe(campaign) for campaign in structure.campaigns.all()])

    @extend_schema(request=shapes.NewCampaign, responses={201: shapes.CampaignReply})
    def post(self, request: Request, structure: Structure) -> Response:
        """Start a campaign of safe excitation, boundary exploration or gap filling."""
        given = valid(shapes.NewCampaign, request.data)
        campaign = campaigns.create(structure, self.user, given["name"], given["kind"], Setup.given(given))
        return Response(describe(campaign), status.HTTP_201_CREATED)


class Columns(Endpoint):
    rules = {"POST": Rule.ENGINEER}
    parser_classes = [MultiPartParser]

    @extend_schema(request=shapes.Upload, responses=shapes.FactorSettings(many=True))
    def post(self, request: Request, structure: Structure) -> Response:
        """The columns of a file with their ranges or levels, to set a campaign up from. Nothing is stored."""
        file = valid(shapes.Upload, request.data)["file"]
        return Response(rows.columns_of(file.read(), file.name))


class OneCampaign(Endpoint):
    rules = {"GET": Rule.VIEWER, "PATCH": Rule.ENGINEER, "DELETE": Rule.ADMIN}

    @extend_schema(responses=shapes.CampaignReply)
    def get(self, request: Request, structure: Structure, campaign: int) -> Response:
        """One campaign."""
        return Response(describe(structure.campaigns.get(pk=campaign)))

    @extend_schema(request=shapes.CampaignSettings, responses=shapes.CampaignReply)
    def patch(self, request: Request, structure: Structure, campaign: int) -> Response:
        """Replace the settings that are given. Any change but the name's closes the open round."""
        found = structure.campaigns.get(pk=campaign)
        if not isinstance(request.data, dict):
            raise InputError("Send a JSON object.")
        given = valid(shapes.CampaignSettings, _settings(found) | request.data)
        return Response(describe(campaigns.change(found, self.user, given["name"], Setup.given(given))))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, structure: Structure, campaign: int) -> Response:
        """Delete the campaign with its rounds and results."""
        campaigns.delete(structure.campaigns.get(pk=campaign), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Results(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ENGINEER}
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(responses=shapes.EntryReply(many=True))
    def get(self, request: Request, structure: Structure, campaign: int) -> Response:
        """The results, oldest first, grouped as they were entered."""
        found = structure.campaigns.get(pk=campaign)
        names, plain = Setup.of(found).names, ("id", "origin", "created_at", "rounds", "reasons")
        return Response(
            [
                {name: getattr(entry, name) for name in plain}
                | {"user": entry.user.username, "results": [dict(zip(names, row, strict=True)) for row in entry.rows]}
                for entry in found.entries.select_related("user")
            ]
        )

    @extend_schema(
        request={"application/json": shapes.NewResults, "multipart/form-data": shapes.Upload},
        responses=shapes.ReceiptReply,
    )
    def post(self, request: Request, structure: Structure, campaign: int) -> Response:
        """Add results, as JSON or as a file. One bad row refuses them all."""
        found = structure.campaigns.get(pk=campaign)
        if request.content_type.startswith("multipart/"):
            file = valid(shapes.Upload, request.data)["file"]
            new, origin = rows.from_file(Setup.of(found), file.read(), file.name), file.name
        else:
            new, origin = rows.from_json(Setup.of(found), valid(shapes.NewResults, request.data)["results"]), ""
        return Response(asdict(results.add(found, self.user, new, origin)))


class OneEntry(Endpoint):
    rules = {"DELETE": Rule.ENGINEER}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, structure: Structure, campaign: int, entry: int) -> Response:
        """Remove results that were entered together by mistake."""
        results.remove(structure.campaigns.get(pk=campaign), self.user, entry)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ResultsFile(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses=CSV)
    def get(self, request: Request, structure: Structure, campaign: int) -> HttpResponse:
        """All results as CSV, which `shm plan` can read."""
        content = downloads.results_csv(structure.campaigns.get(pk=campaign))
        return HttpResponse(content, headers=csv_headers(f"campaign-{campaign}"))


class Rounds(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=shapes.NewRound, responses={202: shapes.RoundReply})
    def post(self, request: Request, structure: Structure, campaign: int) -> Response:
        """Ask for the next runs or ramp. Read the round until its status is no longer `planning`."""
        found = structure.campaigns.get(pk=campaign)
        proposal = rounds.request(found, self.user, **valid(shapes.NewRound, request.data))
        return Response(describe_round(found, proposal), status.HTTP_202_ACCEPTED)


class OneRound(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses=shapes.RoundReply)
    def get(self, request: Request, structure: Structure, campaign: int, number: int) -> Response:
        """One round. They are numbered from 1."""
        found = structure.campaigns.get(pk=campaign)
        return Response(describe_round(found, found.rounds.get(number=number)))


class RoundFile(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses=CSV)
    def get(self, request: Request, structure: Structure, campaign: int, number: int) -> HttpResponse:
        """The round as CSV, with empty columns for the results. A ramp is given only while it is approved."""
        found = structure.campaigns.get(pk=campaign)
        content = downloads.round_csv(found, found.rounds.get(number=number))
        return HttpResponse(content, headers=csv_headers(f"campaign-{campaign}-round-{number}"))


class Approval(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=None, responses=shapes.RoundReply)
    def post(self, request: Request, structure: Structure, campaign: int, number: int) -> Response:
        """Approve a proposed ramp, in the caller's name."""
        found = structure.campaigns.get(pk=campaign)
        return Response(describe_round(found, rounds.approve(found, self.user, number)))


class Rejection(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=None, responses=shapes.RoundReply)
    def post(self, request: Request, structure: Structure, campaign: int, number: int) -> Response:
        """Close a round that will not be run."""
        found = structure.campaigns.get(pk=campaign)
        return Response(describe_round(found, rounds.reject(found, self.user, number)))


ALL = "structures/<slug:structure>/campaigns/"
ONE = f"{ALL}<int:campaign>/"
urlpatterns = [
    path(ALL, Campaigns.as_view(), name="campaigns"),
    path(f"{ALL}columns/", Columns.as_view(), name="campaign-columns"),
    path(ONE, OneCampaign.as_view(), name="campaign"),
    path(f"{ONE}results/", Results.as_view(), name="campaign-results"),
    path(f"{ONE}results/<int:entry>/", OneEntry.as_view(), name="campaign-entry"),
    path(f"{ONE}results.csv", ResultsFile.as_view(), name="campaign-results-file"),
    path(f"{ONE}rounds/", Rounds.as_view(), name="campaign-rounds"),
    path(f"{ONE}rounds/<int:number>/", OneRound.as_view(), name="campaign-round"),
    path(f"{ONE}rounds/<int:number>/runs.csv", RoundFile.as_view(), name="campaign-round-file"),
    path(f"{ONE}rounds/<int:number>/approve/", Approval.as_view(), name="campaign-approval"),
    path(f"{ONE}rounds/<int:number>/reject/", Rejection.as_view(), name="campaign-rejection"),
]
