"""Accounts, users, structures, alerts and the history."""

from labeling.api.admin import account, activity, alerts, channels, structures, users

urlpatterns = [
    route for module in (alerts, activity, structures, channels, users, account) for route in module.urlpatterns
]
