# The image that `mvn package jib:buildTar` makes, for a machine with Docker and no Maven. ImageTest keeps the two alike.
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /build
COPY pom.xml ./
COPY .mvn .mvn
COPY examples/shop.json examples/
COPY src/main src/main
RUN mvn --batch-mode --quiet -Dquick -Dmaven.test.skip -Darchive.skip package

# An Ubuntu base, as hooks need sh and the usual tools.
FROM eclipse-temurin:17-jre-noble
RUN groupadd --gid 65532 replank \
    && useradd --no-log-init --uid 65532 --gid 65532 --home-dir /var/lib/replank --create-home replank
COPY LICENSE /opt/replank/
COPY --from=build /build/target/lib /opt/replank/lib
COPY --from=build /build/target/replank.jar /opt/replank/
# A number, so that a kubelet can tell that it is not root.
USER 65532:65532
WORKDIR /var/lib/replank
ENTRYPOINT ["java", "-XX:+UseSerialGC", "-XX:MaxRAMPercentage=70", "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData", \
    "-Dfile.encoding=UTF-8", "-jar", "/opt/replank/replank.jar"]
CMD ["--help"]
