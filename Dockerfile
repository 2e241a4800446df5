FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X github.com/sigil-ci/sigil-ci/internal/cli.stampedVersion=$VERSION" -o /sigil-ci ./cmd/sigil-ci

# Services are built with this image's toolchains, so add yours in an image FROM it.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap ca-certificates git git-lfs && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 sigil && install -d -m 700 -o sigil /data /credentials
COPY --from=build /sigil-ci /usr/local/bin/sigil-ci
USER sigil
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["sigil-ci"]
CMD ["serve", "--listen", ":8080", "--data-dir", "/data", "--credentials", "/credentials"]
