FROM python:3.11-slim AS build
RUN python -m venv /opt/shm
WORKDIR /source
COPY requirements.txt .
RUN /opt/shm/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/shm/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /data shm && install -d -o shm -m 700 /data
COPY --from=build /opt/shm /opt/shm
ENV PATH=/opt/shm/bin:$PATH SHM_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
# Only a container that is run without DATABASE_URL keeps anything here.
VOLUME /data
EXPOSE 8000
CMD ["shm", "serve", "--host", "0.0.0.0"]
