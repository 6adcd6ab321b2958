# The binary and the certificate authorities, and nothing else: no shell, and no Chromium.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X crawlrun/internal/cli.release=${VERSION}" -o /out/crawlrun . \
 && mkdir /out/empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/crawlrun /usr/local/bin/crawlrun
COPY --from=build --chown=65532:65532 /out/empty /tmp
COPY --from=build --chown=65532:65532 /out/empty /data
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/crawlrun"]
