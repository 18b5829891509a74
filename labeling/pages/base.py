"""What every page shares: a stated rule, and the context of the frame around it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from labeling import access
from labeling.access import Rule
from labeling.models import Role, Stream, Structure, User

View = Callable[..., HttpResponseBase]


def page(rule: Rule) -> Callable[[View], View]:
    """Guard a view. It gets the URL's stream or structure as an object."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            try:
                access.admit(request.user, rule, arguments)
            except access.NotSignedInError:
                return redirect_to_login(request.get_full_path())
            return view(request, **arguments)

        vars(guarded)["rules"] = {"GET": rule}
        return guarded

    return guard


def user_of(request: HttpRequest) -> User:
    """The caller, under any rule but PUBLIC."""
    return cast(User, request.user)


def show(request: HttpRequest, template: str, about: Stream | Structure | None = None, **context: Any) -> HttpResponse:
    """Render a page with `stream`, `structure`, `can_label` and `can_admin` set, and times in the stream's zone."""
    stream = about if isinstance(about, Stream) else None
    structure = stream.structure if stream else about
    user = user_of(request)
    role = access.role_on(user, structure.pk) if structure else user.role
    rights = {"can_label": role >= Role.ENGINEER, "can_admin": role >= Role.ADMIN}
    with timezone.override(stream.zone if stream else None):
        return render(request, template, {"stream": stream, "structure": structure, **rights, **context})
