# From the repository's root:
#   docker build -f deploy/Dockerfile -t fish-arena .
#   docker build -f deploy/Dockerfile -t fish-arena-runner --target runner .

FROM python:3.13-slim-trixie AS base
# tini reaps the processes that a killed sandbox leaves behind.
RUN apt-get update && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data arena \
    && install -d -o arena -g arena -m 700 /data
# The base image has no .pyc files, and Python cannot write them to a read-only root.
RUN python3 -m compileall -q -f -j 0 --invalidation-mode unchecked-hash -x '/(tests?|site-packages)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
ENV PATH=/opt/arena/bin:$PATH HOME=/data ARENA_DATA=/data
ENTRYPOINT ["tini", "--", "arena"]

FROM base AS build
# Without a compiler the install would succeed, but as pure Python.
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY pyproject.toml hatch_build.py README.md .gitignore ./
COPY arena arena
COPY clients clients
COPY proto proto
# Unlike pip's, these .pyc files stay valid when a builder or a registry changes the files' times.
RUN python3 -m venv /opt/arena && /opt/arena/bin/pip install --no-cache-dir --no-compile . \
    && /opt/arena/bin/python -P -c 'import arena.rules._position' \
    && python3 -m compileall -q -f -j 0 --invalidation-mode unchecked-hash /opt/arena/lib

# What is installed here is what submitted bots can use.
FROM base AS runner
RUN apt-get update && apt-get install -y --no-install-recommends \
        bubblewrap default-jdk-headless g++ gcc make nodejs \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/arena /opt/arena
USER 10001:10001
CMD ["runner"]

# The server and the web pages. It has no Redis of its own, so it needs ARENA_REDIS.
FROM base AS server
COPY --from=build /opt/arena /opt/arena
USER 10001:10001
CMD ["--help"]
