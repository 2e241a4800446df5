services:
  app:
    image: ${ARTIFACT_REF}
    environment:
      STORE_URL: http://store:7000
    depends_on: [store]
  store:
    build:
      context: ..
      dockerfile: store/Dockerfile
