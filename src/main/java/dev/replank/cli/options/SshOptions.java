package dev.replank.cli.options;

import dev.replank.provider.ProviderConfig;
import dev.replank.provider.support.Ssh;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how ssh reaches a node. */
public final class SshOptions {
    @Option(
            names = "--ssh-user",
            paramLabel = "NAME",
            description = "The user to log in to nodes as: root, or one with sudo. Default: as ssh would choose.")
    @Nullable
    String user;

    @Option(names = "--ssh-config", paramLabel = "FILE", description = "The file to use in place of ~/.ssh/config.")
    @Nullable
    Path config;

    @Option(
            names = "--ssh-address",
            paramLabel = "name|internal-ip|external-ip",
            description = "Which of a Node's addresses to connect to. Default: name.")
    @Nullable
    String address;

    public Ssh ssh() {
        return Ssh.of(login());
    }

    ProviderConfig.Login login() {
        return new ProviderConfig.Login(user, config, address);
    }
}
