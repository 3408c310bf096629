package dev.replank.cli;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeSpec.Controls;
import dev.replank.api.UpgradeStatus;
import dev.replank.cli.render.Commands;
import dev.replank.cli.render.UpgradeText;
import dev.replank.cluster.cache.View;
import dev.replank.kube.client.Connection;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.text.Words;
import dev.replank.upgrade.Providers;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.SpecValidator;
import dev.replank.upgrade.Transitions;
import dev.replank.upgrade.Transitions.Request;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** A command that carries on the cluster's unfinished upgrade. */
abstract class CarryOnCommand extends RunCommand {
    private final Request request;

    CarryOnCommand(Request request) {
        this.request = request;
    }

    /** Prints what would happen, and says what to ask. The target names the upgrade and its context. */
    abstract Proposal propose(View view, Upgrade upgrade, String target);

    @Override
    public Integer call() {
        try (Connection connection = connect()) {
            View view = Transitions.read(connection, request);
            Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
            if (request == Request.COMPLETE && upgrade != null && upgrade.spec().isBlueGreen()) {
                UpgradeText.blueGreen(view, upgrade).forEach(this::print);
            }
            if (Transitions.check(view, request) instanceof Refused refused) {
                return refuse(refused);
            }
            String target = Objects.requireNonNull(upgrade).ref() + " in context " + connection.contextName();
            Proposal proposal = propose(view, upgrade, target);
            checkFlags();
            try (Providers providers = platforms.resolve(connection)) {
                providers.validate(proposal.spec());
                return confirm.isAnswerable()
                        ? drive(connection, providers, request, proposal)
                        : ask(confirm, proposal.question());
            }
        }
    }

    @Command(
            name = "resume",
            description = {
                "Carry on the cluster's unfinished upgrade or rollback, after a pause, a halt or a crash.",
                "Flags may change its pace, its timeouts and what it accepts, but not its target."
            },
            footer = {"  replank resume --hooks ./hooks", "  replank resume --hooks ./hooks --ready-timeout 30m --yes"})
    static final class Resume extends CarryOnCommand {
        Resume() {
            super(Request.RESUME);
        }

        @Override
        Proposal propose(View view, Upgrade upgrade, String target) {
            UpgradeSpec spec = options.amending(upgrade.spec()).withControls(Transitions.controlsOnResume(upgrade));
            UpgradeStatus status = upgrade.status();
            print(upgrade.ref() + " (" + Commands.job(spec) + ") is " + Words.of(status.phase()) + ".");
            String verb = spec.controls().rollback() ? "Carry on rolling back " : "Resume ";
            String stake = status.isIrreversible() ? "The rest of blue is given up." : stakeOf(spec);
            return new Proposal(spec, verb + target + "? " + stake, null);
        }
    }

    @Command(
            name = "rollback",
            description = {
                "Take the unfinished upgrade back: each pool that it touched returns to its recorded version and image.",
                "Pods move as they do in an upgrade, and the machines that it added are removed."
            },
            footer = {
                "  replank rollback --hooks ./hooks",
                "  replank rollback --hooks ./hooks --to-image ami-0123 --yes"
            })
    static final class Rollback extends CarryOnCommand {
        @Option(
                names = "--to-image",
                paramLabel = "ID",
                description = "The image to go back to, where none was recorded.")
        @Nullable
        String image;

        Rollback() {
            super(Request.ROLLBACK);
        }

        @Override
        Proposal propose(View view, Upgrade upgrade, String target) {
            UpgradeSpec recorded = upgrade.spec();
            String oldImage = image != null
                    ? SpecValidator.checkedImage(image)
                    : recorded.controls().rollbackImage();
            UpgradeSpec spec = options.amending(recorded).withControls(new Controls(false, true, oldImage, false));
            UpgradeText.rollback(view, upgrade, spec).forEach(this::print);
            return new Proposal(spec, "Roll back " + target + "?", null);
        }
    }

    @Command(
            name = "complete",
            description = {
                "End a blue-green upgrade whose pods are on green, by removing blue.",
                "It refuses while a workload is pinned to blue. Afterwards there is no rollback."
            },
            footer = "  replank complete --hooks ./hooks")
    static final class Complete extends CarryOnCommand {
        Complete() {
            super(Request.COMPLETE);
        }

        @Override
        Proposal propose(View view, Upgrade upgrade, String target) {
            UpgradeSpec spec = options.amending(upgrade.spec()).withControls(new Controls(false, false, "", true));
            String blue = BlueGreenPools.of(upgrade).title(BlueGreenPools.Side.BLUE);
            String question = "Complete " + target + "? Pool " + blue + " is given up, which cannot be undone.";
            return new Proposal(spec, question, null);
        }
    }
}
