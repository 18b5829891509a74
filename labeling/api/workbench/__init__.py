"""What the engineer's pages show, for any program that wants it."""

from labeling.api.workbench import history, labeling, model, overview

urlpatterns = [*labeling.urlpatterns, *history.urlpatterns, *model.urlpatterns, *overview.urlpatterns]
