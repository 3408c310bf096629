package dev.replank.platform.anthos;

import dev.replank.model.Finding;
import dev.replank.model.Version;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Patience;
import dev.replank.rules.Acceptance;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The upgrades that go through bmctl: the control plane's, with every worker pool held back, and then one pool's. The resources
 * say whether one has begun or ended, so only the steps that leave no trace in them are noted.
 */
final class BmctlSteps {
    private static final String UPGRADE = "upgrade cluster";
    private static final String TARGET = "anthos-release";

    /** The upgrade's notes. */
    record Memory(Function<String, Optional<String>> get, BiConsumer<String, String> put) {}

    private interface Lowering {
        ClusterFile of(ClusterFile file) throws InterruptedException;
    }

    private final AdminCluster admin;
    private final Fleet known;
    private final Bmctl bmctl;
    private final Memory notes;
    private final Consumer<String> tell;

    BmctlSteps(AdminCluster admin, Fleet known, Bmctl bmctl, Memory notes, Consumer<String> tell) {
        this.admin = admin;
        this.known = known;
        this.bmctl = bmctl;
        this.notes = notes;
        this.tell = tell;
    }

    /** Begins the upgrade, or sees one that has begun to its end. The predicate says which blockers the user has accepted. */
    void upgradeControlPlane(Version to, Predicate<Finding> accepted, TimeLeft time) throws InterruptedException {
        bmctl.awaitOthers(time);
        try {
            if (!finishControlPlane(time)) {
                beginControlPlane(to, accepted, time);
            }
        } catch (CloudError | InterruptedException failed) {
            putBack(this::lowerCluster);
            throw failed;
        }
    }

    private void beginControlPlane(Version to, Predicate<Finding> accepted, TimeLeft time) throws InterruptedException {
        AnthosRelease release = bmctl.release();
        if (!release.carries(to)) {
            throw CloudError.lasting(
                    "bmctl " + release + " does not carry Kubernetes " + to + ". Put the one that does on the PATH.");
        }
        admin.awaitRest(known.cluster(), time);
        Fleet fleet = known.reread(admin);
        if (fleet.cluster().running().equals(release)) {
            return;
        }
        Optional<ClusterResource> behind = fleet.adminBehind(release);
        if (behind.isPresent()) {
            throw CloudError.lasting("the admin cluster " + behind.get().name() + " must reach " + release + " first.");
        }
        notes.put().accept(TARGET, release.toString());
        once(bmctl, "check cluster", release, time);
        backUp(new Backup(fleet, bmctl, release), accepted, time);
        edit(release, "");
        once(bmctl, "check preflight", release, time);
        upgrade(release, time);
    }

    private void backUp(Backup backup, Predicate<Finding> accepted, TimeLeft time) throws InterruptedException {
        if (isDone(Backup.COMMAND, backup.target())) {
            return;
        }
        Optional<Bmctl> maker = backup.maker();
        Finding omission = backup.omission();
        if (maker.isPresent()) {
            once(maker.get(), Backup.COMMAND, backup.target(), time);
        } else if (accepted.test(omission)) {
            tell.accept("replank makes no backup of cluster " + bmctl.cluster() + ", as you accepted.");
        } else {
            throw CloudError.lasting(
                    omission.message() + " Put it there, or give --accept " + Acceptance.tokenFor(omission) + ".");
        }
    }

    /** Sees a control plane upgrade that has begun to its end, and says whether there was one. */
    private boolean finishControlPlane(TimeLeft time) throws InterruptedException {
        AnthosRelease release = target().orElse(null);
        if (release == null || !admin.reread(known.cluster()).isAskedFor(release)) {
            return false;
        }
        if (isDone(UPGRADE, release)) {
            return true;
        }
        if (admin.awaitEnd(known.cluster(), time).running().equals(release)) {
            note(UPGRADE, release);
        } else {
            requireBmctl(release);
            edit(release, "");
            upgrade(release, time);
        }
        return true;
    }

    void roll(String name, TimeLeft time) throws InterruptedException {
        bmctl.awaitOthers(time);
        ClusterResource cluster = admin.awaitEnd(known.cluster(), time);
        AnthosRelease release = cluster.running();
        NodePool pool = Patience.until(
                time.get(),
                "NodePool " + name + " to report Reconciling=False",
                () -> Optional.of(pool(name)).filter(now -> now.isAtRest() || now.isStalled()));
        if (pool.runs(release)) {
            return;
        }
        if (!cluster.isAskedFor(release) || !pool.isWorkerOf(cluster)) {
            throw CloudError.lasting("NodePool " + name
                    + " cannot be updated before the control plane's upgrade has ended (" + cluster.trouble() + ").");
        }
        requireBmctl(release);
        try {
            edit(release, name);
            bmctl.run(UPGRADE, time);
        } catch (CloudError | InterruptedException failed) {
            putBack(file -> holdAgain(file, name, release));
            throw failed;
        }
        Patience.until(time.get(), "NodePool " + name + " to reach " + release, () -> {
            NodePool now = pool(name);
            if (now.isStalled()) {
                throw AdminCluster.stalled("NodePool", now);
            }
            return Optional.of(now).filter(each -> each.runs(release));
        });
        admin.awaitRest(cluster, time);
    }

    private void upgrade(AnthosRelease release, TimeLeft time) throws InterruptedException {
        bmctl.run(UPGRADE, time);
        Patience.until(
                time.get(),
                "Cluster " + bmctl.cluster() + " to reach " + release,
                () -> Optional.of(admin.awaitRest(known.cluster(), time))
                        .filter(now -> now.running().equals(release)));
        note(UPGRADE, release);
    }

    private void once(Bmctl program, String command, AnthosRelease release, TimeLeft time) throws InterruptedException {
        if (!isDone(command, release)) {
            program.run(command, time);
            note(command, release);
            admin.awaitRest(known.cluster(), time);
        }
    }

    private void edit(AnthosRelease release, String moving) throws InterruptedException {
        Fleet fleet = known.reread(admin);
        ClusterFile file = ClusterFile.read(bmctl.file());
        ClusterFile aimed = fleet.aim(file, release, moving);
        if (!aimed.equals(file)) {
            Path copy = file.keepCopy(".before-" + release);
            aimed.save();
            tell.accept("replank edits " + Resource.VERSION + " in " + file
                    + "; a NodePool that names an older one there is held back. The original is " + copy + ".");
        }
    }

    /** The user's next bmctl command must not find a version in the file that the cluster was never asked for. */
    private void putBack(Lowering lowering) throws InterruptedException {
        try {
            ClusterFile file = ClusterFile.read(bmctl.file());
            ClusterFile lowered = lowering.of(file);
            if (!lowered.equals(file)) {
                lowered.save();
                tell.accept("replank has set " + Resource.VERSION + " in " + file + " back to what runs.");
            }
        } catch (CloudError error) {
            tell.accept("Check " + Resource.VERSION + " in " + bmctl.file()
                    + " before you run bmctl, as replank could not: " + error.reason());
        }
    }

    private ClusterFile lowerCluster(ClusterFile file) throws InterruptedException {
        AnthosRelease release = target().orElse(null);
        if (release == null || !file.asksFor(bmctl.cluster(), release)) {
            return file;
        }
        Fleet fleet = known.reread(admin);
        if (fleet.cluster().isAskedFor(release)) {
            return file;
        }
        try {
            // Where nobody else has edited it, the original also undoes the lines that were added.
            ClusterFile original = file.keptCopy(".before-" + release);
            boolean intact = original.asksFor(bmctl.cluster(), fleet.cluster().running())
                    && fleet.aim(original, release, "").equals(file);
            return intact ? original : fleet.asItRuns(file);
        } catch (CloudError stale) {
            return fleet.asItRuns(file);
        }
    }

    private ClusterFile holdAgain(ClusterFile file, String name, AnthosRelease release) throws InterruptedException {
        return pool(name)
                .asked()
                .filter(held -> !held.equals(release))
                .map(held -> file.with("NodePool", name, held.toString()))
                .orElse(file);
    }

    private void requireBmctl(AnthosRelease release) throws InterruptedException {
        AnthosRelease found = bmctl.release();
        if (!found.equals(release)) {
            throw CloudError.lasting(
                    "bmctl is " + found + ", and this upgrade is to " + release + ". Put that bmctl on the PATH.");
        }
    }

    private NodePool pool(String name) throws InterruptedException {
        return admin.pool(known.cluster().namespace(), name)
                .orElseThrow(() -> CloudError.lasting("the admin cluster has no NodePool " + name + "."));
    }

    private Optional<AnthosRelease> target() {
        return notes.get().apply(TARGET).flatMap(AnthosRelease::read);
    }

    private boolean isDone(String command, AnthosRelease release) {
        return notes.get().apply(key(command)).equals(Optional.of(release.toString()));
    }

    private void note(String command, AnthosRelease release) {
        notes.put().accept(key(command), release.toString());
    }

    private static String key(String command) {
        return "anthos-" + command.replace(' ', '-');
    }
}
