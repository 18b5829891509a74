"""The REST API. Each module has its own `urlpatterns`."""
