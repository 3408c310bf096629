package dev.replank.sandbox;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.logging.LogManager;
import java.util.stream.Stream;

/**
 * The user's one sandbox that outlives the command that started it. Its process holds a file lock for as long as it
 * lives, so a process id left by a crash is never mistaken for a running sandbox.
 */
public record BackgroundSandbox(Path state) {
    private static final String READY = "ready";

    /** Starts it with the shop, and returns the lines of shell that say how to reach it. */
    public List<String> up(int nodes, Timings timings, String version, Path cache) {
        try {
            if (isUp()) {
                throw alreadyUp();
            }
            Files.deleteIfExists(state.resolve("env"));
            Path log = state.resolve("log");
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            var command = new ArrayList<>(List.of("nohup", java, "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"));
            command.addAll(List.of(
                    "-cp", System.getProperty("java.class.path"), getClass().getName()));
            command.addAll(List.of(state.toString(), Integer.toString(nodes), version, cache.toString()));
            Stream.of(timings.boot(), timings.podStart(), timings.podStop(), timings.endpointLag())
                    .forEach(time -> command.add(time.toString()));
            Process resident =
                    new ProcessBuilder(command).redirectError(log.toFile()).start();
            var lines = new ArrayList<String>();
            try (var said = resident.inputReader(StandardCharsets.UTF_8)) {
                for (String line = said.readLine(); line != null; line = said.readLine()) {
                    if (line.equals(READY)) {
                        Files.write(state.resolve("env"), lines);
                        return lines;
                    }
                    lines.add(line);
                }
            }
            throw new SandboxException(
                    lines.isEmpty() ? "The sandbox stopped as it started. See " + log + "." : String.join("\n", lines));
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** The lines that {@link #up} returned for the sandbox that is up. */
    public List<String> env() {
        if (!isUp()) {
            throw new SandboxException("No sandbox is up. Start one with: eval \"$(replank sandbox up)\"");
        }
        try {
            return Files.readAllLines(state.resolve("env"));
        } catch (NoSuchFileException e) {
            throw new SandboxException(
                    "The sandbox is still starting, or an earlier replank started it. Try again, or stop it with: replank sandbox down",
                    e);
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    /** Stops it, and says whether there was one to stop. */
    public boolean down() {
        Optional<ProcessHandle> found = process();
        found.ifPresent(resident -> {
            resident.destroy();
            Wait.until(Duration.ofSeconds(60), () -> !isUp(), () -> "process " + resident.pid() + " to stop");
        });
        return found.isPresent();
    }

    Optional<ProcessHandle> process() {
        try {
            return isUp() ? ProcessHandle.of(Long.parseLong(Files.readString(state.resolve("pid")))) : Optional.empty();
        } catch (IOException | NumberFormatException e) {
            throw unusable(e);
        }
    }

    private boolean isUp() {
        try (FileChannel lock = openLock()) {
            return lock.tryLock() == null;
        } catch (IOException e) {
            throw unusable(e);
        }
    }

    FileChannel openLock() throws IOException {
        Files.createDirectories(state);
        return FileChannel.open(state.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    }

    private static SandboxException alreadyUp() {
        return new SandboxException("A sandbox is up already. Stop it first with: replank sandbox down");
    }

    private SandboxException unusable(Exception cause) {
        return new SandboxException(
                "Cannot use " + state + " (" + cause + "). Set XDG_STATE_HOME to a folder that you can write to.",
                cause);
    }

    /** The background process. Takes the state folder, nodes, control plane version, cache and four timings. */
    public static void main(String[] args) throws IOException, InterruptedException {
        // fabric8 would write request bodies to the log.
        LogManager.getLogManager().reset();
        var background = new BackgroundSandbox(Path.of(args[0]));
        String version = args[2];
        var times = Stream.of(args).skip(4).map(Duration::parse).toList();
        var timings = new Timings(times.get(0), times.get(1), times.get(2), times.get(3));
        try (FileChannel lock = background.openLock()) {
            if (lock.tryLock() == null) {
                throw alreadyUp();
            }
            Files.writeString(
                    background.state.resolve("pid"),
                    Long.toString(ProcessHandle.current().pid()));
            var installer = Installer.of(System.getenv(), Path.of(args[3]), System.err::println);
            try (var sandbox = Sandbox.start(installer.programs(version), timings)) {
                if (!version.equals(Sandbox.VERSION)) {
                    Programs next = installer.programs(Sandbox.VERSION);
                    ManagedControlPlane.offer(sandbox.controlPlane(), sandbox.hooks(), next, timings.boot());
                }
                describe(sandbox, Integer.parseInt(args[1]));
                // If the starting command has exited, nobody was told of this sandbox, so it stops.
                if (!System.out.checkError()) {
                    new CountDownLatch(1).await();
                }
            }
        } catch (SandboxException e) {
            System.out.println(e.getMessage());
        }
        System.exit(1);
    }

    private static void describe(Sandbox sandbox, int nodes) {
        var services = Shop.open(sandbox, nodes);
        System.out.println("export KUBECONFIG=" + quoted(sandbox.kubeconfig()));
        System.out.println("export SANDBOX_HOOKS=" + quoted(sandbox.hooks().folder()));
        Optional<Path> kubectl = sandbox.controlPlane().programs().find("kubectl");
        kubectl.ifPresent(path -> System.out.println("export SANDBOX_KUBECTL=" + quoted(path)));
        services.forEach((name, url) -> System.out.println("# Service shop/" + name + ": " + url));
        System.out.println(READY);
    }

    private static String quoted(Path path) {
        return "'" + path.toString().replace("'", "'\\''") + "'";
    }
}
