"""What pages read in place of a long history."""

from django.db import models

from labeling.models.streams import Stream


class Summary(models.Model):
    """A block of records that arrived one after another. Written and read by `labeling.summaries`."""

    id = models.BigIntegerField(primary_key=True, help_text="The id of the block's last record.")
    first = models.BigIntegerField(help_text="The id of its first.")
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="+")
    start = models.BigIntegerField(help_text="The earliest time in it, as in `Record.time`.")
    end = models.BigIntegerField(help_text="The latest.")
    groups = models.IntegerField()
    data = models.BinaryField()
