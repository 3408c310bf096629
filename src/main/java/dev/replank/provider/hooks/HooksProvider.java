package dev.replank.provider.hooks;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.ProviderSession.ControlPlaneUpgrader;
import dev.replank.provider.ProviderSession.InPlaceUpgrader;
import dev.replank.provider.ProviderSession.NodeProvisioner;
import dev.replank.provider.RebootCheck;
import dev.replank.text.BadInput;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The user's own executables make, remove and upgrade machines. It is also what is assumed where no platform is detected. */
public final class HooksProvider implements Provider {
    public static final String NAME = "hooks";

    private record Session(@Nullable Hooks folder) implements NodeProvisioner, InPlaceUpgrader, ControlPlaneUpgrader {
        @Override
        public void requireAbleToRun() {
            hooks();
        }

        @Override
        public String addNode(Call.AddNode call, CallDeadline deadline) throws InterruptedException {
            return hooks().run(call);
        }

        @Override
        public void removeNode(Call.RemoveNode call, CallDeadline deadline) throws InterruptedException {
            hooks().run(call);
        }

        @Override
        public void upgradeNode(Call.UpgradeNode call, CallDeadline deadline) throws InterruptedException {
            hooks().run(call);
        }

        @Override
        public void upgradeControlPlane(Call.UpgradeControlPlane call, CallDeadline deadline)
                throws InterruptedException {
            hooks().run(call);
        }

        private Hooks hooks() {
            if (folder == null) {
                throw new BadInput(
                        "replank does not know how to make this cluster's machines. Give --hooks DIR or --platform NAME.");
            }
            return folder;
        }
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Strategy defaultStrategy(List<Machine> machines) {
        return Strategy.SURGE;
    }

    @Override
    public void validate(UpgradeSpec spec, ProviderConfig config, List<Machine> machines) {
        config.refuseKubeadmArgs();
        Provider.validateWithoutApi(spec, config);
        if (config.reboot()) {
            throw new BadInput("--reboot is for --platform kubeadm. With hooks, let upgrade-node reboot the machine.");
        }
        if (config.hooks() == null) {
            return;
        }
        if (spec.target().image().equals("latest")) {
            throw new BadInput("hooks cannot say which image is the latest. Give --image its id.");
        }
        Hooks hooks = new Hooks(config.hooks());
        if (spec.target().ifRebootRequired()) {
            hooks.requireRebootCheck();
        }
        boolean hosted = spec.scope().only() == UpgradeSpec.Part.CONTROL_PLANE
                && hooks.operations().contains(Capability.UPGRADE_CONTROL_PLANE);
        hooks.require(
                switch (spec.rollingUpdate().strategy()) {
                    case IN_PLACE -> Set.of(Capability.UPGRADE_NODE);
                    // The plan says if the green pool has yet to be made.
                    case BLUE_GREEN -> Set.of(Capability.REMOVE_NODE);
                    case SURGE, PLATFORM -> hosted ? Set.of() : Set.of(Capability.ADD_NODE, Capability.REMOVE_NODE);
                });
    }

    @Override
    public boolean asksMachines() {
        return true;
    }

    @Override
    public @Nullable RebootCheck rebootCheck(ProviderConfig config, Connection connection) {
        return config.hooks() == null
                ? null
                : new Hooks(config.hooks()).in(HookContext.of(connection, config))::needsReboot;
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return Session.class;
    }

    /** With no folder, a plan assumes that someone can do what is needed. */
    @Override
    public Set<Capability> capabilities(UpgradeSpec spec, ProviderConfig config) {
        return config.hooks() == null ? Capabilities.ASSUMED.ofCluster() : new Hooks(config.hooks()).operations();
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        Path folder = context.config().hooks();
        return new Session(
                folder == null ? null : new Hooks(folder).in(HookContext.of(context.connection(), context.config())));
    }
}
