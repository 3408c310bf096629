package dev.replank.provider.hooks;

import dev.replank.api.Capability;
import dev.replank.cluster.Node;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.provider.Gate;
import dev.replank.provider.ProviderError;
import dev.replank.provider.support.ProcessRun;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A folder of executables, each named after a {@link Capability}. A call reaches them only as environment variables. */
public record Hooks(
        Path dir, ProcessRun.Bounds bounds, @Nullable HookContext context) implements Gate {
    private static final List<Capability> OPERATIONS = List.of(
            Capability.ADD_NODE, Capability.REMOVE_NODE, Capability.UPGRADE_NODE, Capability.UPGRADE_CONTROL_PLANE);
    private static final List<Capability> GATES =
            Stream.of(Capability.values()).filter(Capability::isHookGate).toList();
    private static final Pattern NODE_NAME =
            Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");
    private static final int LONGEST_NAME = 253;

    /** A question that is asked before the plan, and so no {@link Capability} of a run. */
    private static final String REBOOT_REQUIRED = "reboot-required";

    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(1);

    /** Throws {@link BadInput} if there is no such folder. */
    public Hooks(Path dir) {
        this(dir, ProcessRun.Bounds.USUAL);
    }

    public Hooks(Path dir, ProcessRun.Bounds bounds) {
        this(dir, bounds, null);
    }

    public Hooks {
        if (!Files.isDirectory(dir)) {
            throw new BadInput("--hooks " + dir + (Files.exists(dir) ? " is not a folder" : " does not exist")
                    + ". Name the folder that holds the hooks.");
        }
        // A bare name would be looked up in PATH.
        dir = dir.toAbsolutePath();
    }

    /** These hooks, for a run on that cluster. */
    public Hooks in(HookContext cluster) {
        return new Hooks(dir, bounds, cluster);
    }

    /** The hooks for machines and the control plane that can be run. */
    public Set<Capability> operations() {
        return OPERATIONS.stream().filter(this::canRun).collect(Collectors.toSet());
    }

    @Override
    public Set<Capability> gates() {
        return GATES.stream().filter(this::canRun).collect(Collectors.toSet());
    }

    /** Whether it has gates and no other hook. A folder with none at all is a mistake, which must not pass for this. */
    public boolean areOnlyGates() {
        Predicate<Capability> exists = name -> Files.exists(hook(name));
        return GATES.stream().anyMatch(exists) && OPERATIONS.stream().noneMatch(exists);
    }

    /** Throws {@link BadInput}, naming each of these hooks that cannot be run. */
    public void require(Set<Capability> needed) {

        List<String> faults = new ArrayList<>();
        for (Capability name : Capability.values()) {
            boolean exists = Files.isRegularFile(hook(name));
            // An optional hook that is there but cannot run would be a safeguard silently left out.
            boolean optional = name.isHookGate() || name == Capability.UPGRADE_CONTROL_PLANE;
            if (exists && !canRun(name) && (optional || needed.contains(name))) {
                faults.add("Hook " + hook(name) + " is not executable. Run chmod +x on it.");
            } else if (!exists && needed.contains(name)) {
                faults.add("Hook " + hook(name)
                        + " is missing, and this upgrade needs it. Add an executable of that name.");
            }
        }
        if (!faults.isEmpty()) {
            throw new BadInput(String.join(" ", faults));
        }
    }

    @Override
    public void pass(Call.Gate call) throws InterruptedException {
        run(call);
    }

    /** Returns the node that the hook's last line names, or empty. Throws {@link ProviderError} if the hook fails. */
    public String run(Call call) throws InterruptedException {
        String name = Words.of(call.capability());
        ProcessRun run = run(name, variables(targetOf(call), call.id()), call.timeout());
        if (!run.failure().isEmpty()) {
            throw run.error("hook " + name);
        }
        return nodeName(run);
    }

    /** Throws {@link BadInput} if the hook that answers {@code --if-reboot-required} cannot be run. */
    void requireRebootCheck() {
        Path hook = dir.resolve(REBOOT_REQUIRED);
        if (!Files.isRegularFile(hook) || !Files.isExecutable(hook)) {
            throw new BadInput(
                    "Hook " + hook
                            + " is missing or not executable, and --if-reboot-required needs it. It prints yes or no for $REPLANK_NODE.");
        }
    }

    boolean needsReboot(Node node, String pool) throws InterruptedException {
        var target = new Call.NodeTarget(node.name(), pool, node.zone(), node.kubelet(), node.image());
        return run(REBOOT_REQUIRED, variables(target, ""), ANSWER_TIMEOUT).yesOrNo("hook " + REBOOT_REQUIRED);
    }

    private ProcessRun run(String name, Map<String, String> variables, Duration limit) throws InterruptedException {
        String title = "hook " + name;
        if (variables.values().stream().anyMatch(value -> value.indexOf('\0') >= 0)) {
            throw ProviderError.terminal(title + " was not run, as a variable for it holds a NUL character");
        }
        try {
            ProcessBuilder command = new ProcessBuilder(dir.resolve(name).toString());
            command.environment().putAll(variables);
            return runInContext(command, limit);
        } catch (IOException cause) {
            throw ProviderError.terminal(
                    title + " could not be run (" + cause.getMessage() + "); check the file and its #! line");
        }
    }

    private ProcessRun runInContext(ProcessBuilder command, Duration limit) throws IOException, InterruptedException {
        Path temporary = context == null ? null : context.addTo(command.environment());
        try {
            return ProcessRun.of(command, "", limit, bounds);
        } finally {
            if (temporary != null) {
                Files.deleteIfExists(temporary);
            }
        }
    }

    private boolean canRun(Capability name) {
        return Files.isRegularFile(hook(name)) && Files.isExecutable(hook(name));
    }

    private Path hook(Capability name) {
        return dir.resolve(Words.of(name));
    }

    private static Map<String, String> variables(Call.NodeTarget target, String request) {
        String version =
                target.version().equals(Version.UNKNOWN) ? "" : target.version().toString();
        return Map.ofEntries(
                Map.entry("REPLANK_POOL", target.pool()),
                Map.entry("REPLANK_VERSION", version),
                Map.entry("REPLANK_IMAGE", target.image()),
                Map.entry("REPLANK_ZONE", target.zone()),
                Map.entry("REPLANK_NODE", target.node()),
                Map.entry("REPLANK_REQUEST_ID", request));
    }

    private static Call.NodeTarget targetOf(Call call) {
        if (call instanceof Call.OnNode onNode) {
            return onNode.target();
        }
        Version version = call instanceof Call.AfterControlPlane hook
                ? hook.version()
                : ((Call.UpgradeControlPlane) call).version();
        return new Call.NodeTarget("", "", "", version, "");
    }

    private static String nodeName(ProcessRun run) {
        String line = run.out().isEmpty() ? "" : run.out().get(run.out().size() - 1);
        String name = line.startsWith("node/") ? line.substring("node/".length()) : line;
        return name.length() <= LONGEST_NAME && NODE_NAME.matcher(name).matches() ? name : "";
    }
}
