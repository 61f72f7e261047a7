FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
# For example: docker compose build --build-arg EXTRAS='[all]'
ARG EXTRAS=""
RUN python -m venv /opt/statelayer && /opt/statelayer/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

FROM python:3.13-slim
COPY --from=build /opt/statelayer /opt/statelayer
ENV PATH=/opt/statelayer/bin:$PATH PYTHONUNBUFFERED=1
RUN useradd --create-home --uid 10001 statelayer
USER statelayer
# `--app` looks here first: mount or copy your own handlers into it.
WORKDIR /home/statelayer
COPY --chown=statelayer examples examples
EXPOSE 8700 9700
ENTRYPOINT ["statelayer"]
CMD ["serve", "--host", "0.0.0.0"]
