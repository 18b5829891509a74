import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='Channel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('email', 'E-mail'), ('webhook', 'Webhook')], max_length=8)),
                ('address', models.CharField(max_length=1000)),
                ('secret', models.CharField(blank=True, help_text='Signs a webhook, so it cannot be kept as a hash.', max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name='Stream',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=100, unique=True)),
                ('name', models.CharField(max_length=200)),
                ('features', models.JSONField()),
                ('units', models.JSONField(default=dict)),
                ('retired', models.JSONField(default=list)),
                ('time_zone', models.CharField(default='UTC', max_length=64)),
                ('instructions', models.TextField(blank=True)),
                ('model', models.CharField(default='auto', max_length=16)),
                ('strategy', models.CharField(default='auto', max_length=16)),
                ('compensated', models.BooleanField(default=False, help_text="Whether the learner sees a baseline's residuals.")),
                ('budget_labels', models.PositiveIntegerField(default=2)),
                ('budget_per', models.PositiveIntegerField(default=100)),
                ('budget_unit', models.CharField(choices=[('records', 'Records'), ('day', 'Day'), ('week', 'Week'), ('month', 'Month'), ('total', 'Total')], default='records', max_length=8)),
                ('budget_cap', models.PositiveIntegerField(null=True)),
                ('budget_since', models.DateTimeField(default=django.utils.timezone.now)),
                ('budget_offset', models.BigIntegerField(default=0, help_text='Allowance gained or lost apart from the rate.')),
                ('budget_extra', models.PositiveBigIntegerField(default=0, help_text='Top-ups not yet spent.')),
                ('spent', models.PositiveIntegerField(default=0, help_text='Answered queries.')),
                ('record_count', models.BigIntegerField(default=0)),
                ('label_count', models.BigIntegerField(default=0)),
                ('heard_at', models.DateTimeField(help_text='When records last arrived.', null=True)),
                ('stored', models.BigIntegerField(default=0, help_text='The last record stored.')),
                ('scored', models.BigIntegerField(default=0, help_text='The last record the learner has seen. A rebuild resets it.')),
                ('arrived', models.BigIntegerField(default=0, help_text='The last record ever scored.')),
                ('stateless', models.BigIntegerField(default=0, help_text='The last record that arrived before any state was known.')),
                ('revisited', models.BigIntegerField(default=0, help_text='How far those have been scored again since.')),
                ('changes', models.BigIntegerField(default=0, help_text='Counts the writes that call for background work.')),
                ('caught_up', models.BigIntegerField(default=0, help_text='The value of `changes` that is fully dealt with.')),
                ('waiting_since', models.DateTimeField(help_text='No pending work is older than this.', null=True)),
                ('steps', models.BigIntegerField(default=0, help_text='A step commits only if this is still what it began with.')),
                ('checkpoint_tag', models.CharField(blank=True, max_length=32)),
                ('due_at', models.DateTimeField(help_text='When a lease ends, budget accrues or a failure is retried.', null=True)),
                ('failure', models.TextField(blank=True)),
            ],
            options={
                'ordering': ['name', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='Structure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=100, unique=True)),
                ('name', models.CharField(max_length=200)),
            ],
            options={
                'ordering': ['name', 'pk'],
            },
        ),
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('role', models.SmallIntegerField(choices=[(0, 'none'), (1, 'viewer'), (2, 'engineer'), (3, 'admin')], default=0, help_text='The role on every structure.')),
                ('email_alerts', models.BooleanField(default=False, help_text="Whether their structures' alerts are mailed to them.")),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='Checkpoint',
            fields=[
                ('stream', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='labeling.stream')),
                ('scored', models.BigIntegerField()),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Watch',
            fields=[
                ('stream', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='labeling.stream')),
                ('latest', models.BigIntegerField(default=0, help_text='The time of the newest record seen.')),
                ('run', models.PositiveSmallIntegerField(default=0, help_text='Unfamiliar records in a row.')),
                ('episodes', models.JSONField(default=dict, help_text="For each: its last sign's time, and the records since.")),
                ('heard_at', models.DateTimeField(help_text='When current records last arrived, to the minute.', null=True)),
                ('pauses', models.JSONField(default=list, help_text='The longest lately: when each ended, and its minutes.')),
                ('silence_minutes', models.PositiveIntegerField(help_text="An admin's limit. Zero is never.", null=True)),
                ('silent_at', models.DateTimeField(db_index=True, help_text='When it will count as silent.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('severe', 'Severe state'), ('unfamiliar', 'Unfamiliar records'), ('silent', 'Silent sensor'), ('budget', 'Urgent query without budget'), ('prognosis', 'Risk of failure')], max_length=16)),
                ('about', models.BigIntegerField(default=0, help_text="Tells episodes of one kind apart, such as a state's id.")),
                ('message', models.TextField()),
                ('record_id', models.BigIntegerField(null=True)),
                ('raised_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended_at', models.DateTimeField(null=True)),
                ('acknowledged_at', models.DateTimeField(null=True)),
                ('note', models.TextField(blank=True)),
                ('acknowledged_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('stream', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='labeling.stream')),
            ],
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.CharField(max_length=1000)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('due_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now, help_text='Null once sent or given up.', null=True)),
                ('sent_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True)),
                ('alert', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='labeling.alert')),
                ('channel', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='labeling.channel')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
                ('subject', models.CharField(blank=True, help_text='The slug of the stream or structure.', max_length=100)),
                ('action', models.CharField(max_length=40)),
                ('details', models.JSONField(default=dict)),
                ('note', models.TextField(blank=True)),
                ('stream', models.ForeignKey(db_constraint=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='labeling.stream')),
                ('undoes', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='undone_by', to='labeling.event')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('structure', models.ForeignKey(db_constraint=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='labeling.structure')),
            ],
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('record_id', models.BigIntegerField(db_index=True)),
                ('label', models.BigIntegerField()),
                ('previous', models.BigIntegerField()),
                ('previous_event', models.BigIntegerField()),
                ('applied', models.BooleanField(help_text="False for an opinion that left a colleague's label standing.")),
                ('event', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='labels', to='labeling.event')),
            ],
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('purpose', models.CharField(choices=[('first-admin', 'First Admin'), ('sign-in-once', 'Sign In'), ('set-password', 'Password')], max_length=16)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='links', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Query',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('record_id', models.BigIntegerField(db_index=True)),
                ('kind', models.CharField(max_length=16)),
                ('reason', models.TextField()),
                ('evidence', models.JSONField(default=dict, help_text='The features that drive it: see `labeling.reasons`.')),
                ('urgent', models.BooleanField(default=False)),
                ('rank', models.IntegerField(default=0, help_text="Its place in the stream's queue.")),
                ('status', models.CharField(choices=[('open', 'Open'), ('leased', 'Leased'), ('answered', 'Answered'), ('skipped', 'Skipped'), ('withdrawn', 'Withdrawn')], default='open', max_length=10)),
                ('raised_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('holders', models.JSONField(default=list)),
                ('expires_at', models.DateTimeField(null=True)),
                ('answered_at', models.DateTimeField(null=True)),
                ('raised_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('stream', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='queries', to='labeling.stream')),
                ('user', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Record',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.BigIntegerField(help_text='Microseconds since 1970, UTC.')),
                ('digest', models.BigIntegerField()),
                ('data', models.BinaryField()),
                ('label', models.BigIntegerField(db_default=0)),
                ('label_event', models.BigIntegerField(db_default=0, help_text='The event that gave the label.')),
                ('taught', models.BigIntegerField(db_default=0, help_text='The label as the learner knows it.')),
                ('state', models.BigIntegerField(db_default=0)),
                ('probability', models.FloatField(null=True)),
                ('novelty', models.FloatField(null=True)),
                ('arrival_state', models.BigIntegerField(db_default=0)),
                ('arrival_probability', models.FloatField(null=True)),
                ('arrival_novelty', models.FloatField(null=True)),
                ('stream', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='labeling.stream')),
            ],
        ),
        migrations.CreateModel(
            name='SensorKey',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('stream', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='keys', to='labeling.stream')),
            ],
        ),
        migrations.CreateModel(
            name='State',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('key', models.TextField(help_text='The name without regard to case and spacing.', null=True)),
                ('colour', models.CharField(max_length=7)),
                ('severity', models.CharField(choices=[('normal', 'Normal'), ('watch', 'Watch'), ('severe', 'Severe'), ('failure', 'Failure')], default='normal', max_length=8)),
                ('merged_into', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.state')),
                ('stream', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='states', to='labeling.stream')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.AddField(
            model_name='stream',
            name='structure',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='streams', to='labeling.structure'),
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('function', models.CharField(max_length=200)),
                ('arguments', models.JSONField(default=dict)),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed')], db_index=True, default='waiting', max_length=8)),
                ('progress', models.FloatField(default=0)),
                ('error', models.TextField(blank=True)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('alive_at', models.DateTimeField(null=True)),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('structure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='labeling.structure')),
            ],
        ),
        migrations.CreateModel(
            name='Grant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.SmallIntegerField(choices=[(0, 'none'), (1, 'viewer'), (2, 'engineer'), (3, 'admin')])),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grants', to=settings.AUTH_USER_MODEL)),
                ('structure', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grants', to='labeling.structure')),
            ],
        ),
        migrations.AddField(
            model_name='channel',
            name='structure',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='channels', to='labeling.structure'),
        ),
        migrations.CreateModel(
            name='Summary',
            fields=[
                ('id', models.BigIntegerField(help_text="The id of the block's last record.", primary_key=True, serialize=False)),
                ('first', models.BigIntegerField(help_text='The id of its first.')),
                ('start', models.BigIntegerField(help_text='The earliest time in it, as in `Record.time`.')),
                ('end', models.BigIntegerField(help_text='The latest.')),
                ('groups', models.IntegerField()),
                ('data', models.BinaryField()),
                ('stream', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.stream')),
            ],
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('acknowledged_at', None)), fields=['stream'], name='alert_open'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('stream', 'kind', 'about'), name='alert_once'),
        ),
        migrations.AddIndex(
            model_name='query',
            index=models.Index(fields=['stream', 'status'], name='query_by_status'),
        ),
        migrations.AddConstraint(
            model_name='query',
            constraint=models.UniqueConstraint(condition=models.Q(('status__in', ['open', 'leased'])), fields=('record_id',), name='query_once'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(condition=models.Q(('label', models.F('taught')), _negated=True), fields=['id'], name='record_unlearned'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(condition=models.Q(('label', 0), _negated=True), fields=['stream', 'time'], name='record_labeled'),
        ),
        migrations.AddConstraint(
            model_name='record',
            constraint=models.UniqueConstraint(fields=('stream', 'time', 'digest'), name='record_once'),
        ),
        migrations.AddConstraint(
            model_name='state',
            constraint=models.UniqueConstraint(fields=('stream', 'key'), name='state_name_once'),
        ),
        migrations.AddConstraint(
            model_name='grant',
            constraint=models.UniqueConstraint(fields=('user', 'structure'), name='grant_once'),
        ),
    ]
