FROM scratch
COPY bin/store /
CMD ["/store"]
