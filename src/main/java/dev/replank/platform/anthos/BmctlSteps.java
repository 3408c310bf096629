package dev.replank.platform.anthos;

import dev.replank.model.Version;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Patience;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The upgrades that go through bmctl: the control plane's, with every worker pool held back, and then one pool's. The resources
 * say whether one has begun or ended, so only the steps that leave no trace in them are noted.
 */
final class BmctlSteps {
    private static final String UPGRADE = "upgrade cluster";
    private static final String TARGET = "anthos-release";

    /** The upgrade's notes. */
    record Memory(Function<String, Optional<String>> get, BiConsumer<String, String> put) {}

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

    void upgradeControlPlane(Version to, TimeLeft time) throws InterruptedException {
        if (finishControlPlane(time)) {
            return;
        }
        Release release = bmctl.release();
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
        once("check cluster", release, time);
        once("backup cluster", release, time);
        ClusterFile original = edit(release, "");
        try {
            once("check preflight", release, time);
        } catch (CloudError failed) {
            // Nothing has moved, and the user's next bmctl command must not find a version that nobody has checked.
            original.save();
            throw failed;
        }
        upgrade(release, time);
    }

    /** Whether the control plane's upgrade may have begun, and has not been seen to end. */
    boolean isControlPlaneOpen() {
        return target().filter(release -> !isDone(UPGRADE, release)).isPresent();
    }

    /**
     * Sees a control plane upgrade that has begun to its end, and says whether there was one. The first upgraded API server
     * answers for all, so after a crash the engine may take it for done, and every later call must come here first.
     */
    boolean finishControlPlane(TimeLeft time) throws InterruptedException {
        bmctl.awaitOthers(time);
        Release release = target().orElse(null);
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
        finishControlPlane(time);
        ClusterResource cluster = admin.awaitEnd(known.cluster(), time);
        Release release = cluster.running();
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
        edit(release, name);
        bmctl.run(UPGRADE, time);
        Patience.until(time.get(), "NodePool " + name + " to reach " + release, () -> {
            NodePool now = pool(name);
            if (now.isStalled()) {
                throw AdminCluster.stalled("NodePool", now);
            }
            return Optional.of(now).filter(each -> each.runs(release));
        });
        admin.awaitRest(cluster, time);
    }

    private void upgrade(Release release, TimeLeft time) throws InterruptedException {
        bmctl.run(UPGRADE, time);
        Patience.until(
                time.get(),
                "Cluster " + bmctl.cluster() + " to reach " + release,
                () -> Optional.of(admin.awaitRest(known.cluster(), time))
                        .filter(now -> now.running().equals(release)));
        note(UPGRADE, release);
    }

    private void once(String command, Release release, TimeLeft time) throws InterruptedException {
        if (!isDone(command, release)) {
            bmctl.run(command, time);
            note(command, release);
            admin.awaitRest(known.cluster(), time);
        }
    }

    /** Returns the file as it was. */
    private ClusterFile edit(Release release, String moving) throws InterruptedException {
        Fleet fleet = known.reread(admin);
        ClusterFile file = ClusterFile.read(bmctl.workspace().fileOf(bmctl.cluster()));
        ClusterFile aimed = fleet.aim(file, release, moving);
        if (!aimed.equals(file)) {
            Path copy = file.keepCopy(".before-" + release);
            aimed.save();
            tell.accept("replank edits " + Resource.VERSION + " in " + file
                    + "; a NodePool that names an older one there is held back. The original is " + copy + ".");
        }
        return file;
    }

    private void requireBmctl(Release release) throws InterruptedException {
        Release found = bmctl.release();
        if (!found.equals(release)) {
            throw CloudError.lasting(
                    "bmctl is " + found + ", and this upgrade is to " + release + ". Put that bmctl on the PATH.");
        }
    }

    private NodePool pool(String name) throws InterruptedException {
        return admin.pool(known.cluster().namespace(), name)
                .orElseThrow(() -> CloudError.lasting("the admin cluster has no NodePool " + name + "."));
    }

    private Optional<Release> target() {
        return notes.get().apply(TARGET).flatMap(Release::read);
    }

    private boolean isDone(String command, Release release) {
        return notes.get().apply(key(command)).equals(Optional.of(release.toString()));
    }

    private void note(String command, Release release) {
        notes.put().accept(key(command), release.toString());
    }

    private static String key(String command) {
        return "anthos-" + command.replace(' ', '-');
    }
}
