FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X github.com/purser/purser/internal/cli/command.buildVersion=$VERSION" \
      -o /root-fs/usr/bin/purser ./cmd/purser \
 && install -d -m 1777 /root-fs/tmp \
 && install -D -m 0644 /etc/ssl/certs/ca-certificates.crt /root-fs/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /root-fs/ /
# The cache of image layers must be writable for whichever user runs it.
ENV PATH=/usr/bin XDG_CACHE_HOME=/tmp
USER 65532:65532
ENTRYPOINT ["/usr/bin/purser"]
