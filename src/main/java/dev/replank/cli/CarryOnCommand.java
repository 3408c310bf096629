package dev.replank.cli;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeSpec.Controls;
import dev.replank.api.UpgradeStatus;
import dev.replank.cli.render.Commands;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.PlanProgress;
import dev.replank.cli.render.PlanText;
import dev.replank.cli.render.UpgradeText;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.kube.client.Connection;
import dev.replank.rules.LateRollback;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.text.Words;
import dev.replank.upgrade.BackupPolicy;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.SpecValidator;
import dev.replank.upgrade.StartPlan;
import dev.replank.upgrade.Transitions;
import dev.replank.upgrade.Transitions.Request;
import dev.replank.upgrade.providers.Providers;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that carries on the cluster's unfinished upgrade. */
abstract class CarryOnCommand extends RunCommand {
    private final Request request;

    CarryOnCommand(Request request) {
        this.request = request;
    }

    /** Prints what would happen, and says what to ask. The target names the upgrade and its context. */
    abstract Proposal propose(View view, Upgrade upgrade, String target);

    /** The upgrade that the user named, if any. */
    @Nullable
    String name() {
        return null;
    }

    /** The image that the user named to go back to, if any. */
    @Nullable
    String oldImage() {
        return null;
    }

    @Override
    public Integer call() {
        try (Connection connection = connect()) {
            View view = Transitions.read(connection, request);
            Upgrade upgrade = view.unfinishedUpgrade().orElse(null);
            String name = name();
            if (name != null
                    && (upgrade == null
                            || !(name.equals(upgrade.name())
                                    || name.equals(upgrade.spec().target().rollbackOf())))) {
                return rollBackFinished(connection, view, name);
            }
            if (request != Request.COMPLETE && upgrade != null && Transitions.awaitsPlan(upgrade)) {
                return beginRollback(
                        connection, Transitions.read(connection, Request.ROLLBACK), withRollback(upgrade.spec()));
            }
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

    private int rollBackFinished(Connection connection, View view, String name) {
        Upgrade unfinished = view.unfinishedUpgrade().orElse(null);
        if (unfinished != null && view.get(Ref.of(Kind.UPGRADE, "", name)) != null) {
            return refuse(new Refused(Refused.Reason.OTHER_UPGRADE, unfinished, List.of(), ""));
        }
        Upgrade done = LateRollback.doneFor(view, name).orElse(null);
        if (done != null) {
            print("Upgrade " + name + " is rolled back already" + (done.name().equals(name) ? "" : ", by " + done.ref())
                    + ": nothing to do.");
            return ExitCode.DONE;
        }
        return beginRollback(
                connection,
                view,
                withRollback(LateRollback.of(view, name).request()).withRollbackOf(name));
    }

    /** Plans the rollback of a finished upgrade as an upgrade is planned, and then asks. */
    private int beginRollback(Connection connection, View view, UpgradeSpec spec) {
        checkFlags();
        LateRollback rollback = Objects.requireNonNull(LateRollback.askedBy(view, spec));
        Ref finished = rollback.finished().ref();
        try (Providers providers = platforms.resolve(connection)) {
            providers.validate(spec);
            rollback.check(spec);
            if (rollback.nodes(spec).isEmpty() && view.unfinishedUpgrade().isEmpty()) {
                print("No node is left that " + finished + " changed: nothing to do.");
                return ExitCode.DONE;
            }
            StartPlan start;
            try (PlanProgress progress = new PlanProgress(err(), false)) {
                start = Preflight.beforeStart(
                        connection,
                        spec,
                        providers.consult(spec, false),
                        Preflight.FrontEnd.COMMAND_LINE,
                        BackupPolicy.Skip.UNSUPPORTED,
                        null,
                        progress);
            }
            UpgradeText.rollback(rollback, spec).forEach(this::print);
            print("");
            PlanText.beforeRun(out()).print(start.plan());
            if (start.refused() != null) {
                return refuse(start.refused());
            }
            String question =
                    "Roll back " + finished + " in context " + connection.contextName() + "? " + stakeOf(spec);
            return confirm.isAnswerable()
                    ? drive(connection, providers, Request.START, new Proposal(spec, question, start))
                    : ask(confirm, question);
        }
    }

    /** The recorded spec with the flags, as a rollback. */
    final UpgradeSpec withRollback(UpgradeSpec recorded) {
        String given = oldImage();
        String image = given != null
                ? SpecValidator.checkedImage(given)
                : recorded.controls().rollbackImage();
        return options.amending(recorded).withControls(new Controls(false, true, image, false));
    }

    @Command(
            name = "resume",
            description = {
                "Carry on the cluster's unfinished upgrade or rollback, after a pause, a halt or a crash.",
                "Flags may change its pace, its timeouts and what it accepts, but not its target, nodes or strategy."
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
            print(upgrade.ref() + " (" + Commands.title(spec) + ") is " + Words.of(status.phase()) + ".");
            String verb = spec.controls().rollback() ? "Carry on rolling back " : "Resume ";
            String stake = status.isIrreversible() ? "The rest of the old pool is given up." : stakeOf(spec);
            return new Proposal(spec, verb + target + "? " + stake, null);
        }
    }

    @Command(
            name = "rollback",
            description = {
                "Take an upgrade back, to each pool's recorded version and image.",
                "Pods move as they do in an upgrade, and the machines that the upgrade added are removed.",
                "With no NAME it takes back the unfinished upgrade. With the NAME of the latest finished one, it shows a plan first."
            },
            footer = {
                "  replank rollback --hooks ./hooks",
                "  replank rollback upgrade-20260101-x7k2p --hooks ./hooks",
                "  replank rollback --hooks ./hooks --to-image ami-0123 --yes"
            })
    static final class Rollback extends CarryOnCommand {
        @Option(
                names = "--to-image",
                paramLabel = "ID",
                description =
                        "The machine image to go back to, where none was recorded or in place of the recorded one.")
        @Nullable
        String image;

        @Parameters(
                arity = "0..1",
                paramLabel = "NAME",
                description = "The upgrade, as replank history lists it. Default: the unfinished one.")
        @Nullable
        String name;

        Rollback() {
            super(Request.ROLLBACK);
        }

        @Override
        @Nullable
        String name() {
            return name;
        }

        @Override
        @Nullable
        String oldImage() {
            return image;
        }

        @Override
        Proposal propose(View view, Upgrade upgrade, String target) {
            UpgradeSpec spec = withRollback(upgrade.spec());
            UpgradeText.rollback(view, upgrade, spec).forEach(this::print);
            return new Proposal(spec, "Roll back " + target + "?", null);
        }
    }

    @Command(
            name = "complete",
            description = {
                "End a blue-green upgrade by removing the old pool.",
                "The pods must be on the new pool, and no workload pinned to the old one. Afterwards there is no rollback."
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
            String question = "Complete " + target + "? The old pool " + blue + " is given up, which cannot be undone.";
            return new Proposal(spec, question, null);
        }
    }
}
