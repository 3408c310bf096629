package dev.replank.cli.options;

import dev.replank.backup.ControlPlaneLayout;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say where a backup finds etcd and the files, on the machine that is backed up. */
public final class LayoutOptions {
    @Option(
            names = "--kubernetes-dir",
            paramLabel = "DIR",
            description = "The folder of the control plane's files. Links are followed, and its tmp is left out. "
                    + "Default: /etc/kubernetes.")
    Path folder = Path.of("/etc/kubernetes");

    @Option(names = "--etcdctl", paramLabel = "FILE", description = "The etcdctl to run. Default: the one on the PATH.")
    String etcdctl = "etcdctl";

    @Option(
            names = "--etcd-endpoint",
            paramLabel = "URL",
            description = "The etcd member to take the snapshot from; http:// takes no certificates. Default: "
                    + "https://127.0.0.1:2379, or https://[::1]:2379 if etcd.yaml listens there.")
    String endpoint = ControlPlaneLayout.DEFAULT_ENDPOINT;

    @Option(
            names = "--etcd-cacert",
            paramLabel = "FILE",
            description = "etcd's certificate authority. Default: pki/etcd/ca.crt in --kubernetes-dir.")
    @Nullable
    Path authority;

    @Option(
            names = "--etcd-cert",
            paramLabel = "FILE",
            description = "The client certificate for etcd. Default: pki/etcd/healthcheck-client.crt in "
                    + "--kubernetes-dir.")
    @Nullable
    Path certificate;

    @Option(
            names = "--etcd-key",
            paramLabel = "FILE",
            description = "The client key for etcd. Default: pki/etcd/healthcheck-client.key in --kubernetes-dir.")
    @Nullable
    Path key;

    public ControlPlaneLayout layout() {
        Path cert = or(certificate, "healthcheck-client.crt");
        Path certKey = or(key, "healthcheck-client.key");
        return new ControlPlaneLayout(folder, etcdctl, endpoint, or(authority, "ca.crt"), cert, certKey);
    }

    private Path or(@Nullable Path given, String usual) {
        return given != null ? given : folder.resolve("pki/etcd").resolve(usual);
    }
}
