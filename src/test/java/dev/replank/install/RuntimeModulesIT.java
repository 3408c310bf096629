package dev.replank.install;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** No test reaches every path of a cloud's SDK, so the runtime's modules are checked against the bytecode. */
class RuntimeModulesIT {
    @Test
    @Tag("long")
    void theRuntimeHasEveryModuleThatAShippedJarNames() throws IOException {
        var arguments = new ArrayList<>(List.of(
                "--multi-release",
                "17",
                "--ignore-missing-deps",
                "-summary",
                "-cp",
                "target/lib/*",
                "target/replank.jar"));
        try (var jars = Files.list(Path.of("target/lib"))) {
            jars.forEach(jar -> arguments.add(jar.toString()));
        }
        var summary = new StringWriter();
        var out = new PrintWriter(summary);
        int exitCode = ToolProvider.findFirst("jdeps").orElseThrow().run(out, out, arguments.toArray(String[]::new));
        assertThat(exitCode).as(summary.toString()).isZero();
        List<String> needed = Pattern.compile("-> ((java|jdk)\\.\\S+)")
                .matcher(summary.toString())
                .results()
                .map(found -> found.group(1))
                .toList();

        var release = new Properties();
        release.load(new StringReader(Files.readString(Path.of("target/jlink/runtime/release"))));
        assertThat(needed)
                .contains("java.net.http")
                .isSubsetOf(release.getProperty("MODULES").split("[\" ]"));
    }
}
