FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/parley ./cmd/parley \
    && deploy/notices.sh /out/NOTICES && mkdir /out/data

# The binary has the time zones in it and needs no temporary folder.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/parley /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build /src/LICENSE /out/NOTICES /
ENV PATH=/usr/local/bin
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["parley", "health"]
ENTRYPOINT ["parley"]
CMD ["serve"]
