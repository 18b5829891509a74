"""The progress of background jobs."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.access import Rule
from labeling.api.base import Endpoint
from labeling.models import Job, Structure


class JobReply(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["id", "status", "progress", "error"]


class OneJob(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses=JobReply)
    def get(self, request: Request, structure: Structure, job: int) -> Response:
        """How far an import, a fit or a plan has come, from 0 to 1."""
        return Response(JobReply(structure.jobs.get(pk=job)).data)


urlpatterns = [path("structures/<slug:structure>/jobs/<int:job>/", OneJob.as_view(), name="job")]
