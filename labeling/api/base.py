"""What every endpoint shares: a stated rule per method, and validated input."""

from typing import Any, cast

from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from labeling import access
from labeling.access import Rule
from labeling.models import User


class Endpoint(APIView):
    """A method with no rule is not allowed. Handlers get the URL's stream, structure or query as an object."""

    rules: dict[str, Rule] = {}

    def check_permissions(self, request: Request) -> None:
        rule = self.rules.get("GET" if request.method == "HEAD" else str(request.method))
        if rule is None:
            raise exceptions.MethodNotAllowed(str(request.method))
        try:
            access.admit(request.user, rule, self.kwargs)
        except access.NotSignedInError:
            raise exceptions.NotAuthenticated("Send a token or sensor key as “Authorization: Bearer …”.") from None

    @property
    def allowed_methods(self) -> list[str]:
        return list(self.rules)

    @property
    def user(self) -> User:
        """The caller, under any rule but PUBLIC and PUSH."""
        return cast(User, self.request.user)


class Input(serializers.Serializer[Any]):
    """Refuses fields it does not know, because a misspelt setting must not pass for a saved one."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError(dict.fromkeys(sorted(unknown), "Unknown field."))
        return super().to_internal_value(data)


def valid(form: type[serializers.Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    serializer = form(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
