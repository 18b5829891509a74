"""Endpoints for files: in and out."""

from labeling.api.files import exports, imports, uploads

urlpatterns = [*exports.urlpatterns, *imports.urlpatterns, *uploads.urlpatterns]
