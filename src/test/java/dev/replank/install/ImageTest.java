package dev.replank.install;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathConstants;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.NodeList;

/** The pom and the Dockerfile define one image. */
class ImageTest {
    private static final String JIB = "//plugin[artifactId='jib-maven-plugin']/configuration/";

    @Test
    void bothStartTheSameProgramAsTheSameUser() throws Exception {
        var json = new ObjectMapper();
        assertThat(dockerfile("FROM")).endsWith(pom("//properties/image.base").get(0));
        assertThat(dockerfile("USER")).isEqualTo(pom(JIB + "container/user"));
        assertThat(dockerfile("WORKDIR"))
                .endsWith(pom(JIB + "container/workingDirectory").get(0));
        assertThat(json.readValue(dockerfile("ENTRYPOINT").get(0), String[].class))
                .containsExactlyElementsOf(pom(JIB + "container/entrypoint/arg"));
        assertThat(json.readValue(dockerfile("CMD").get(0), String[].class))
                .containsExactlyElementsOf(pom(JIB + "container/args/arg"));
        assertThat(Files.readAllLines(Path.of("src/image/etc/passwd")))
                .contains("replank:x:%s::%s:/bin/sh"
                        .formatted(
                                dockerfile("USER").get(0),
                                pom(JIB + "container/workingDirectory").get(0)));
    }

    @Test
    void bothPutTheSameFilesInTheSamePlaces() throws Exception {
        var expected = new ArrayList<>(pom(JIB + "/path[not(includes)]/into"));
        for (String file : pom(JIB + "/path/includes")) {
            expected.add(pom(JIB + "/path[includes='" + file + "']/into").get(0) + "/" + file);
        }
        assertThat(dockerfile("COPY"))
                .map(line -> line.replace("--from=build ", "").split(" ", 2))
                .map(copy -> copy[1].endsWith("/") ? copy[1] + Path.of(copy[0]).getFileName() : copy[1])
                .filteredOn(target -> target.startsWith("/"))
                .containsExactlyInAnyOrderElementsOf(expected);
    }

    @Test
    void dockerBuildsTheJarFromEveryResource() throws Exception {
        List<String> copied = dockerfile("COPY").stream()
                .filter(line -> !line.startsWith("--from"))
                .map(line -> line.split(" ", 2)[0])
                .toList();
        assertThat(Files.readAllLines(Path.of(".dockerignore")))
                .containsAll(copied.stream().map(path -> "!" + path).toList());
        for (String folder : pom("//build/resources/resource/directory")) {
            List<String> files = pom("//resource[directory='" + folder + "']/includes/include");
            assertThat(files.isEmpty() ? List.of("*") : files)
                    .as(folder)
                    .allMatch(file -> copied.stream().anyMatch(Path.of(folder, file)::startsWith));
        }
    }

    @Test
    void theChartNamesTheImageByDefault(@TempDir Path home) throws Exception {
        assertThat(new Chart(home).render().get("Deployment/replank").findValuesAsText("image"))
                .containsExactly(pom(JIB + "to/image")
                        .get(0)
                        .replace("${project.version}", pom("/project/version").get(0)));
    }

    private static List<String> dockerfile(String instruction) throws IOException {
        return Files.readString(Path.of("Dockerfile"))
                .replace("\\\n", "")
                .lines()
                .filter(line -> line.startsWith(instruction + " "))
                .map(line -> line.substring(instruction.length() + 1))
                .toList();
    }

    private static List<String> pom(String path) throws Exception {
        var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse("pom.xml");
        var found = (NodeList) XPathFactory.newInstance().newXPath().evaluate(path, document, XPathConstants.NODESET);
        return IntStream.range(0, found.getLength())
                .mapToObj(i -> found.item(i).getTextContent())
                .toList();
    }
}
