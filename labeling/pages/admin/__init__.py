"""Signing in, settings, users, alerts and the history."""

from labeling.pages.admin import logs, sign_in, streams, users

urlpatterns = [route for module in (sign_in, logs, streams, users) for route in module.urlpatterns]
