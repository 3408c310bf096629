package dev.replank.sandbox;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** conda-forge's builds, installed by micromamba, mamba or conda. */
record CondaForge(Path installer) implements Source {
    @Override
    public String name() {
        return "conda-forge, through " + installer.getFileName();
    }

    @Override
    public void install(String version, Path prefix) throws IOException {
        var output = Output.of(
                Duration.ofMinutes(20),
                installer.toString(),
                "create",
                "--yes",
                "--quiet",
                "--prefix",
                prefix.toString(),
                "--override-channels",
                "--channel",
                "conda-forge",
                "kubernetes-server=" + version,
                "kubernetes-client=" + version,
                "etcd");
        if (output.exitCode() != 0) {
            throw new IOException(Output.lastLine(output.text()));
        }
    }
}
