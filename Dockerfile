# The same files and settings as scripts/build-image packs.
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release && scripts/image-root target/release/firesteel /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/local/bin
ENTRYPOINT ["firesteel"]
CMD ["operator"]
