"""Safe with nothing set. The environment variables are listed in docs/deployment.md."""

from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ

from models_engine.errors import InputError
from shm_app import data_folder

env = environ.Env()
PACKAGE = Path(__file__).parent


def address(name: str, example: str, *schemes: str) -> str:
    """A URL from the environment, or "" if it is not set. The message never repeats it: it may hold a password."""
    url = env.str(name, "").strip()
    try:
        parts = urlsplit(url)
        if not url or (parts.scheme in schemes and parts.port != 0):
            return str(url)
    except ValueError:
        pass
    raise InputError(f"{name} is not an address such as {example}. Escape any / ? # in a password as %2F %3F %23.")


DATA_DIR = data_folder.opened()
SECRET_KEY = env.str("SHM_SECRET_KEY", "") or data_folder.secret_key(DATA_DIR)
if len(SECRET_KEY) < 50:
    raise InputError("SHM_SECRET_KEY needs at least 50 random characters. Make one with: openssl rand -hex 32")
DEBUG = False
METRICS_TOKEN: str = env.str("SHM_METRICS_TOKEN", "")

SITE_URL = address("SHM_URL", "https://shm.example.org", "http", "https").rstrip("/")
"""The address that users reach the app by, where that is not loopback."""
if urlsplit(SITE_URL).path:
    raise InputError("SHM_URL cannot have a path: the app needs a host name or a port of its own.")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if host := urlsplit(SITE_URL).hostname:
    ALLOWED_HOSTS.append(f"[{host}]" if ":" in host else host)
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []

BEHIND_TLS = urlsplit(SITE_URL).scheme == "https"
PROXY: str = env.str("SHM_PROXY", "") or "127.0.0.1"
"""The address whose X-Forwarded-For and X-Forwarded-Proto are believed, behind TLS."""
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_TLS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_TLS
# A redirect would turn a sensor's POST into a GET, whose success it would take for a receipt.
SECURE_REDIRECT_EXEMPT = ["^api/v1/"]

if address("DATABASE_URL", "postgresql://user:password@host/name", "postgres", "postgresql"):
    DATABASES = {"default": env.db("DATABASE_URL") | {"CONN_HEALTH_CHECKS": True}}
    # A server that has vanished must become an error within seconds, not when TCP gives up.
    patience = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
    prepared = {"prepare_threshold": 2}  # for the statements of labeling.sql
    DATABASES["default"]["OPTIONS"] = patience | prepared | DATABASES["default"].get("OPTIONS", {})
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": data_folder.database(DATA_DIR)}}
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that goes on to write fails at once where another has written since.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL, because sensors discard what was acknowledged. The limit gives back the disk that an import took.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864",
    }
DATABASES["default"]["CONN_MAX_AGE"] = None
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = address("REDIS_URL", "redis://host:6379/0", "redis", "rediss")
LEASE_SECONDS = 15 * 60
CHORES = ["labeling.alerts.sweep", "shm_app.studies.prognosis.forecasts.sweep"]
"""Functions that the background work calls every few seconds."""

INSTALLED_APPS = [
    "shm_app.apps.Site",
    "labeling",
    "shm_app.studies",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "shm_app.middleware.Frame",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "shm_app.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel has the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ],
            "builtins": ["django.templatetags.static", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "labeling.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "locked_out.html"

SEND_EMAIL = bool(env.str("SHM_EMAIL_URL", ""))
if SEND_EMAIL:
    vars().update(env.email("SHM_EMAIL_URL"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("SHM_EMAIL_FROM", "") or "shm-labeler@localhost"
WEBHOOK_NETWORKS: list[str] = env.list("SHM_WEBHOOK_NETWORKS", default=[])
"""The loopback, private or link-local networks that webhooks may reach."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "labeling.api.wire.SecretAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PARSER_CLASSES": ["labeling.api.wire.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["labeling.api.wire.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "labeling.api.wire.FirstRenderer",
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "labeling.api.wire.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "SHM Labeler",
    "DESCRIPTION": "Push sensor records, read their states, and answer the model's queries.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "AUTHENTICATION_WHITELIST": ["labeling.api.wire.SecretAuthentication"],
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"class": "shm_app.logs.Discreet", "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    },
    "filters": {"first line": {"()": "shm_app.logs.FirstLine"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "celery.beat": {"filters": ["first line"]},
        "labeling": {"level": "INFO"},
        "shm_app": {"level": "INFO"},
        "waitress.queue": {"level": "ERROR"},
    },
}
