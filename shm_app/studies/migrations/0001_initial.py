import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('labeling', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Campaign',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('kind', models.CharField(choices=[('safe', 'Safe excitation'), ('boundary', 'Boundary exploration'), ('gaps', 'Gap filling')], max_length=8)),
                ('setup', models.JSONField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('structure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='campaigns', to='labeling.structure')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rows', models.JSONField()),
                ('rounds', models.JSONField()),
                ('reasons', models.JSONField()),
                ('count', models.PositiveIntegerField()),
                ('origin', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='studies.campaign')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Prognosis',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tag', models.UUIDField(default=uuid.uuid4, help_text='Names the model in caches. Ids can recur.', unique=True)),
                ('origin', models.CharField(blank=True, help_text="The uploaded file's name. Blank means streams.", max_length=200)),
                ('history', models.BinaryField(default=b'', help_text='The uploaded file, until it is fitted.')),
                ('horizon', models.PositiveIntegerField()),
                ('kind', models.CharField(max_length=8)),
                ('threshold', models.FloatField(default=0.5)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('fitted', models.BooleanField(default=False)),
                ('features', models.JSONField(default=list)),
                ('units', models.IntegerField(default=0)),
                ('failures', models.IntegerField(default=0)),
                ('data', models.BinaryField(default=b'')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='labeling.job')),
                ('structure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='prognoses', to='labeling.structure')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Forecast',
            fields=[
                ('stream', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='forecast', serialize=False, to='labeling.stream')),
                ('since_new', models.BooleanField(default=True, help_text="Whether the stream's first records show a new unit.")),
                ('probability', models.FloatField(null=True)),
                ('failed', models.BooleanField(default=False)),
                ('seen', models.BigIntegerField(default=-1, help_text='The value of `Stream.changes` that this reflects.')),
                ('updated_at', models.DateTimeField(null=True)),
                ('prognosis', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='forecasts', to='studies.prognosis')),
            ],
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('status', models.CharField(choices=[('planning', 'Planning'), ('proposed', 'Proposed'), ('approved', 'Approved'), ('done', 'Done'), ('rejected', 'Rejected'), ('superseded', 'Superseded'), ('refused', 'Refused')], default='planning', max_length=10)),
                ('runs', models.JSONField(default=list)),
                ('reasons', models.JSONField(default=list)),
                ('risk', models.FloatField(null=True)),
                ('refusal', models.TextField(blank=True)),
                ('findings', models.JSONField(default=dict)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('approved_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='studies.campaign')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='labeling.job')),
            ],
            options={
                'ordering': ['number'],
                'constraints': [models.UniqueConstraint(fields=('campaign', 'number'), name='one_round_of_a_number')],
            },
        ),
    ]
