# From the checkout's root: docker build -f deploy/Dockerfile -t roomkeep .

FROM debian:bookworm-slim AS build
WORKDIR /source
COPY scripts/setup scripts/setup
RUN scripts/setup build && scripts/setup deb
COPY . .
RUN make deb

FROM debian:bookworm-slim
COPY --from=build /source/build/roomkeep_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/roomkeep_*.deb \
    && rm -r /tmp/roomkeep_*.deb /var/lib/apt/lists/* \
    && install -d -o roomkeep -g roomkeep /var/lib/roomkeep
USER roomkeep
VOLUME /var/lib/roomkeep
ENV ROOMKEEP_LISTEN=0.0.0.0:7420 ROOMKEEP_STORE=/var/lib/roomkeep/roomkeep.db
EXPOSE 7420
HEALTHCHECK --interval=5s --timeout=3s CMD ["bash", "-c", \
    "exec 3<>/dev/tcp/127.0.0.1/7420 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200'"]
ENTRYPOINT ["roomkeep"]
CMD ["serve", "/usr/share/roomkeep/games"]
