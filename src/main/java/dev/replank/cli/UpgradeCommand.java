package dev.replank.cli;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cli.options.FleetOptions;
import dev.replank.cli.options.LayoutOptions;
import dev.replank.cli.options.PlanFile;
import dev.replank.cli.options.SavedPlanOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.PlanProgress;
import dev.replank.cli.render.PlanText;
import dev.replank.cli.render.SavedPlanPrinter;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Plan;
import dev.replank.provider.kubeadm.KubeadmProvider;
import dev.replank.text.BadInput;
import dev.replank.upgrade.BackupPolicy;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.Preflight.FrontEnd;
import dev.replank.upgrade.Refused;
import dev.replank.upgrade.SavedPlan;
import dev.replank.upgrade.SpecValidator;
import dev.replank.upgrade.StartPlan;
import dev.replank.upgrade.Transitions;
import dev.replank.upgrade.providers.ProviderReport;
import dev.replank.upgrade.providers.Providers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "upgrade",
        description = {
            "Upgrade the control plane and the nodes, starting each pod's replacement before evicting it.",
            "It shows the plan, refuses on a blocker, and asks first. After a halt or a crash, the same command carries on.",
            "Give --to, --image or another flag that says which nodes are outdated, unless the platform knows that."
                    + " With -o json it prints one event a line, and then the result."
        },
        footer = {
            "  replank upgrade --to 1.34",
            "  replank upgrade --to 1.34 --hooks ./hooks",
            "  replank upgrade --plan plan.yaml --hooks ./hooks",
            "  replank upgrade --to 1.34 --contexts 'staging,prod-*'",
            "  replank upgrade --image ami-0abc --pool workers --max-surge 25%% --hooks ./hooks --yes",
            "  replank upgrade --to v1.34.3 --strategy in-place --hooks ./hooks"
        })
final class UpgradeCommand extends RunCommand {
    @Option(names = "--no-backup", description = "Upgrade the control plane without backing it up first.")
    boolean noBackup;

    @Option(
            names = "--backup-dir",
            paramLabel = "DIR",
            description = "Where the control plane's backup goes. Default: $XDG_STATE_HOME/replank/backups.")
    @Nullable
    Path backupFolder;

    @Mixin
    LayoutOptions layouts = new LayoutOptions();

    @Mixin
    SavedPlanOptions savedPlan = new SavedPlanOptions();

    @Mixin
    FleetOptions fleet = new FleetOptions();

    @Override
    public Integer call() {
        if (isFleet(fleet)) {
            return new FleetUpgrade(this, fleet, members(fleet), out()).run();
        }
        PlanFile file = checkRequest();
        if (file != null) {
            return runSaved(file);
        }

        try (Connection connection = connect()) {
            return upgrade(connection, options::spec, null);
        }
    }

    /** Refuses what is wrong on any cluster. Returns the saved plan, if one is given. */
    @Nullable
    PlanFile checkRequest() {
        checkFlags();
        PlanFile file = savedPlan.read();
        if (file == null) {
            platforms.check(options);
        }
        return file;
    }

    private int runSaved(PlanFile file) {
        SavedPlan saved = file.plan();
        if (saved.drainer() != null) {
            throw new BadInput(
                    "the saved plan is of another tool's update (--drainer). Run it with replank follow --plan.");
        }
        SavedPlanPrinter bound = new SavedPlanPrinter(out(), err(), saved, file.checksum());
        if (bound.refusesAsBlocked()) {
            return ExitCode.BLOCKED;
        }
        UpgradeSpec request = SpecValidator.checked(savedPlan.request(file));
        try (Connection connection = connect()) {
            View view = saved.read(connection);
            if (bound.refusesCluster(view, connection.contextName())) {
                return ExitCode.BLOCKED;
            }
            Upgrade done = saved.carriedOutIn(view).orElse(null);
            if (done != null) {
                print(done.ref() + " has replaced the nodes since this plan was made: nothing to do.");
                return ExitCode.DONE;
            }
            return upgrade(connection, defaults -> request, bound);
        }
    }

    private int upgrade(
            Connection connection,
            Function<Providers.Defaults, UpgradeSpec> request,
            @Nullable SavedPlanPrinter bound) {
        try (Providers providers = platforms.resolve(connection)) {
            UpgradeSpec asked = request.apply(providers.defaults());
            providers.validate(asked);
            Upgrade unfinished = new Upgrades(connection).unfinishedIfReadable();
            UpgradeSpec spec = unfinished == null ? asked : options.keepingGates(asked, unfinished.spec());
            if (Transitions.checkSpec(unfinished, spec) instanceof Refused refused) {
                return refuse(printer(providers), refused);
            }
            if (turn != null && turn.isDone(connection, spec)) {
                return ExitCode.DONE;
            }
            ProviderReport providerReport = providers.consult(spec, false);
            StartPlan start;
            try (PlanProgress progress = new PlanProgress(err(), false)) {
                start = Preflight.beforeStart(
                        connection,
                        spec,
                        providerReport,
                        FrontEnd.COMMAND_LINE,
                        backup(),
                        prometheus.toRun(spec),
                        progress);
            }
            Plan plan = start.plan();
            PlanText.printPlatform(out(), providerReport.where());
            if (bound == null) {
                PlanText.beforeRun(out()).print(plan);
            } else if (bound.refuses(start.withSideEffects().get())) {
                return ExitCode.BLOCKED;
            }
            if (turn != null && turn.refuses(connection, start)) {
                return ExitCode.BLOCKED;
            }
            if (plan.verdict() == Plan.Verdict.UP_TO_DATE) {
                return ExitCode.DONE;
            }
            if (start.refused() != null) {
                return refuse(start.refused());
            }
            if (!plan.blockers().isEmpty()) {
                tell("An unfinished upgrade may be resumed all the same. It will halt where it is blocked.");
            }
            announce(start.backup());
            if (turn != null && turn.waitsToAsk(providers, plan)) {
                return ExitCode.DONE;
            }
            String question = question(connection.contextName(), stakesOf(plan));
            if (!confirm.isAnswerable()) {
                // With nobody to ask, the command has done its job by showing the plan.
                ask(confirm, question);
                return ExitCode.DONE;
            }
            return drive(connection, providers, Transitions.Request.START, new Proposal(spec, question, start));
        }
    }

    static String question(String contexts, List<String> stakes) {
        return "Upgrade context " + contexts + "?"
                + stakes.stream().map(stake -> " " + stake).collect(Collectors.joining());
    }

    /** What cannot be undone, a sentence each. */
    static List<String> stakesOf(Plan plan) {
        List<String> stakes = new ArrayList<>();
        if (plan.upgradesControlPlane()) {
            stakes.add("The control plane's upgrade cannot be undone.");
        }
        if (plan.pools().stream().anyMatch(pool -> pool.outdated() > 0)) {
            stakes.add(stakeOf(plan.spec()));
        }
        return stakes;
    }

    private BackupPolicy backup() {
        if (noBackup || !(platforms.named() instanceof KubeadmProvider)) {
            return noBackup ? BackupPolicy.Skip.DECLINED : BackupPolicy.Skip.UNSUPPORTED;
        }
        Path folder = backupFolder != null ? backupFolder : BackupPolicy.defaultFolder();
        if (member != null) {
            // A backup's name says only when it was taken.
            folder = folder.resolve(FleetOptions.fileName(member.context));
        }
        return new BackupPolicy.Take(platforms.ssh.ssh(), layouts.layout(), folder);
    }

    private void announce(BackupPolicy backup) {
        if (backup instanceof BackupPolicy.Take take) {
            tell("The control plane will be backed up first, into " + take.folder() + ".");
        } else if (backup == BackupPolicy.Skip.DECLINED) {
            tell("No backup of the control plane will be taken (--no-backup).");
        } else if (backup == BackupPolicy.Skip.UNSUPPORTED) {
            tell(
                    "No backup of the control plane will be taken, as only --platform kubeadm can take one. See that you have your own.");
        }
    }
}
