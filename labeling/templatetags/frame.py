"""What the frame around every page shows."""

from django import template

from labeling import access
from labeling.models import User
from labeling.models.alerts import Alert

register = template.Library()


@register.simple_tag
def open_alerts(user: User) -> int:
    return Alert.objects.filter(acknowledged_at=None, stream__in=access.streams_for(user)).count()
