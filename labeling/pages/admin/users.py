"""The users, and each user's own account."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from labeling import accounts, users
from labeling.access import Rule
from labeling.models import Structure
from labeling.pages.base import page, show, user_of


@page(Rule.SITE_ADMIN)
def all_users(request: HttpRequest) -> HttpResponse:
    context = {"people": users.everyone(), "structures": Structure.objects.all(), "days": accounts.LINK_DAYS}
    return show(request, "admin/users.html", None, **context)


@page(Rule.SITE_ADMIN)
def one_user(request: HttpRequest, user: int) -> HttpResponse:
    person = get_object_or_404(users.everyone(), pk=user)
    others = Structure.objects.exclude(grants__user=person)
    return show(request, "admin/user.html", person=person, structures=others, days=accounts.LINK_DAYS)


@page(Rule.SIGNED_IN)
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    own = {"tokens": user.tokens.order_by("pk"), "grants": user.grants.select_related("structure")}
    return show(request, "admin/account.html", None, send_email=settings.SEND_EMAIL, **own)


urlpatterns = [
    path("users/", all_users, name="users"),
    path("users/<int:user>/", one_user, name="user"),
    path("account/", account, name="account"),
]
