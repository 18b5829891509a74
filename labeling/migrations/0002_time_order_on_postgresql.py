"""An index that only PostgreSQL needs.

Records are read in order of time and id. SQLite does that from the unique index; PostgreSQL sorts the whole stream
instead whenever its statistics take the stream for a small one.
"""

from django.db import migrations


def on_postgresql(statement):
    def run(apps, schema_editor):
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("labeling", "0001_initial")]
    operations = [
        migrations.RunPython(
            on_postgresql("CREATE INDEX record_by_time ON labeling_record (stream_id, time, id)"),
            on_postgresql("DROP INDEX record_by_time"),
        )
    ]
