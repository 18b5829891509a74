"""Every route. Each module lists its own, with the rule that guards it."""

from importlib import import_module

from django.urls import include, path

ENDPOINTS = [
    # The busiest come first, because Django tries routes in order.
    "labeling.api.records",
    "labeling.api.queue",
    "labeling.api.streams",
    "labeling.api.labels",
    "labeling.api.states",
    "labeling.api.keys",
    "labeling.api.jobs",
    "labeling.api.files",
    "labeling.api.workbench",
    "labeling.api.admin",
    "labeling.api.baselines",
    "labeling.api.schema",
    "shm_app.studies.prognosis.api",
    "shm_app.studies.campaigns.api",
]
PAGES = [
    "labeling.pages.workbench",
    "labeling.pages.admin",
    "labeling.pages.files",
    "labeling.pages.baselines",
    "labeling.pages.assets",
    "shm_app.studies.prognosis.pages",
    "shm_app.studies.campaigns.pages",
    "shm_app.operations",
]

urlpatterns = [
    path("api/v1/", include(([route for module in ENDPOINTS for route in import_module(module).urlpatterns], "api"))),
    *(route for module in PAGES for route in import_module(module).urlpatterns),
]
