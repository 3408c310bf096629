package dev.replank.kube;

import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.sandbox.TestSandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback relay to the sandbox's API server, which can be cut, or made to swallow what it carries. */
public final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final Set<Socket> stalled = ConcurrentHashMap.newKeySet();
    private final URI server;
    private final Path kubeconfig;
    private volatile boolean cut;

    public Relay(TestSandbox sandbox) throws IOException {
        server = URI.create(sandbox.controlPlane().url());
        kubeconfig = Files.writeString(
                sandbox.home().resolve("relayed.kubeconfig"),
                Files.readString(sandbox.kubeconfig())
                        .replace(server.toString(), "https://127.0.0.1:" + listener.getLocalPort()));
        new DaemonThreads("relay").start(this::accept);
    }

    public Path kubeconfig() {
        return kubeconfig;
    }

    public Connection connect() {
        return Connection.open(kubeconfig, null);
    }

    /** Drops every connection, and each new one until it is mended. */
    public void cut() throws IOException {
        cut = true;
        for (var socket : sockets) {
            socket.close();
        }
    }

    public void mend() {
        cut = false;
    }

    /** The connections that are open now stay open, and carry nothing. */
    void stall() {
        stalled.addAll(sockets);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        cut();
    }

    private void accept() {
        try {
            while (true) {
                var near = listener.accept();
                var far = new Socket(server.getHost(), server.getPort());
                sockets.addAll(List.of(near, far));
                new DaemonThreads("relay").start(() -> carry(near, far));
                new DaemonThreads("relay").start(() -> carry(far, near));
            }
        } catch (IOException e) {
            // The relay was closed.
        }
    }

    private void carry(Socket from, Socket to) {
        byte[] buffer = new byte[1 << 16];
        try (from;
                to) {
            to.setTcpNoDelay(true);
            for (int count; (count = from.getInputStream().read(buffer)) >= 0 && !cut; ) {
                if (!stalled.contains(from)) {
                    to.getOutputStream().write(buffer, 0, count);
                }
            }
        } catch (IOException e) {
            // One side has hung up, and now so has the other.
        }
    }
}
