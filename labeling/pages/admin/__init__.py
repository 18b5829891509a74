"""Signing in, settings, users, alerts and the history."""

from labeling.pages.admin import sign_in

urlpatterns = [*sign_in.urlpatterns]
