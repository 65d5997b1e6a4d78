# From the repository's root: docker build -f deploy/Dockerfile -t fleetlore:2.0.0 .
FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/fleetlore && /opt/fleetlore/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/fleetlore /opt/fleetlore
ENV PATH=/opt/fleetlore/bin:$PATH PYTHONUNBUFFERED=1 FLEETLORE_LOG_JSON=1
# The user has no home, and /tmp is all that the manifests let it write to.
ENV HF_HOME=/tmp/models
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 8765
# The image holds no Redis: set FLEETLORE_URL.
ENTRYPOINT ["fleetlore"]
CMD ["serve", "--host", "0.0.0.0"]
