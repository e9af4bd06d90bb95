# From the top of the repository:
#   docker build -f deploy/Dockerfile --build-arg MQ_CLIENT_VERSION=9.4.5.0 -t mqferry .
# docs/deploying.md has the options.

FROM rust:1.95-slim-bookworm AS tools
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl g++ libssl-dev make pkg-config python3 zlib1g-dev \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /src

# IBM's redistributable client, under IBM's licence. With neither a version nor a URL, the folder stays empty.
FROM tools AS mq-client
ARG MQ_CLIENT_VERSION=
ARG MQ_CLIENT_URL=
ARG MQ_CLIENT_SHA256=
RUN set -eu; \
    mkdir /opt/mqm; \
    url=$MQ_CLIENT_URL; \
    if [ -z "$url" ] && [ -n "$MQ_CLIENT_VERSION" ]; then \
        [ "$(uname -m)" = x86_64 ] || { echo "MQ_CLIENT_VERSION is for x86-64. Set MQ_CLIENT_URL" >&2; exit 1; }; \
        url=https://public.dhe.ibm.com/ibmdl/export/pub/software/websphere/messaging/mqdev/redist; \
        url=$url/$MQ_CLIENT_VERSION-IBM-MQC-Redist-LinuxX64.tar.gz; \
    fi; \
    [ -n "$url" ] || exit 0; \
    curl --fail --silent --show-error --location --output /tmp/client.tar.gz "$url"; \
    [ -z "$MQ_CLIENT_SHA256" ] || echo "$MQ_CLIENT_SHA256  /tmp/client.tar.gz" | sha256sum --check; \
    tar --extract --no-same-owner --file /tmp/client.tar.gz --directory /opt/mqm; \
    chmod -R a+rX /opt/mqm; \
    ls /opt/mqm/lib64/libmqm_r.so

FROM tools AS build
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --release --locked \
    && install -D target/release/mqferry /out/bin/mqferry \
    && install -D -m 644 LICENSE /out/share/doc/mqferry/LICENSE \
    && python3 -B tests/deploy/inventory.py /out/share/doc/mqferry

FROM debian:bookworm-slim
# libstdc++6 is for IBM's client. Any user may make the data folder, which is then private to that user.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libc6 libgcc-s1 libssl3 libstdc++6 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --gid 0 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin mqferry \
    && install -d -m 1777 /var/lib/mqferry
COPY --from=mq-client /opt/mqm /opt/mqm
COPY --from=build /out /usr/local
# IBM's client writes its error logs to MQ_OVERRIDE_DATA_PATH, or else to the home folder.
ENV CONNECT_DATA_DIR=/var/lib/mqferry/data MQ_OVERRIDE_DATA_PATH=/tmp HOME=/tmp
USER 10001
RUN mqferry --version
VOLUME /var/lib/mqferry
EXPOSE 8083 8084
ENTRYPOINT ["mqferry"]
CMD ["worker"]
