"""Signing in and out, and the one-time links. These are the only pages that take a POST themselves."""

from collections.abc import Callable

from django import forms
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from labeling import accounts, users
from labeling.access import Rule
from labeling.accounts import Purpose
from labeling.models import Stream, User
from labeling.models.access import Link
from labeling.pages.base import page
from models_engine.errors import InputError


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": "The user name or the password is wrong."}

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        user = users.find(name)
        return user.username if user else name


class PasswordForm(forms.Form):
    username = forms.CharField(required=False)
    password = forms.CharField(strip=False)
    again = forms.CharField(strip=False)

    def clean(self) -> None:
        if self.cleaned_data.get("password") != self.cleaned_data.get("again"):
            raise forms.ValidationError("The two passwords differ.")


@page(Rule.PUBLIC)
def sign_in(request: HttpRequest) -> HttpResponseBase:
    context = {"needs_first_admin": accounts.needs_first_admin}
    view = LoginView.as_view(template_name="admin/sign_in.html", authentication_form=SignInForm, extra_context=context)
    return view(request)


@page(Rule.PUBLIC)
def sign_out(request: HttpRequest) -> HttpResponseBase:
    return LogoutView.as_view()(request)


@page(Rule.PUBLIC)
@never_cache
@require_GET
def sign_in_once(request: HttpRequest, secret: str) -> HttpResponse:
    link = accounts.find_link(Purpose.SIGN_IN, secret)
    if link is None or link.user is None:
        return redirect("/") if request.user.is_authenticated else _spent(request)
    try:
        accounts.use(link)
    except InputError:
        return _spent(request)
    return _enter(request, link.user, "/")


@page(Rule.PUBLIC)
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def first_admin(request: HttpRequest, secret: str) -> HttpResponse:
    return _ask_password(request, accounts.find_link(Purpose.FIRST_ADMIN, secret), accounts.set_up_first_admin)


@page(Rule.PUBLIC)
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def set_password(request: HttpRequest, secret: str) -> HttpResponse:
    link = accounts.find_link(Purpose.PASSWORD, secret)
    return _ask_password(request, link, lambda link, _, password: accounts.choose_password(link, password))


def _ask_password(request: HttpRequest, link: Link | None, save: Callable[[Link, str, str], User]) -> HttpResponse:
    """Only the POST uses the link up, because mail scanners and chat previews open links too."""
    if link is None:
        return _spent(request)
    form = PasswordForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            user = save(link, form.cleaned_data["username"], form.cleaned_data["password"])
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return _enter(request, user, "/" if link.user or Stream.objects.exists() else "/new-stream/")
    return render(request, "admin/set_password.html", {"form": form, "invited": link.user})


def _enter(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(destination)


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "admin/link_spent.html", {"days": accounts.LINK_DAYS}, status=410)


urlpatterns = [
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-out/", sign_out, name="sign-out"),
    path(f"{Purpose.SIGN_IN}/<slug:secret>/", sign_in_once, name="sign-in-once"),
    path(f"{Purpose.FIRST_ADMIN}/<slug:secret>/", first_admin, name="first-admin"),
    path(f"{Purpose.PASSWORD}/<slug:secret>/", set_password, name="set-password"),
]
