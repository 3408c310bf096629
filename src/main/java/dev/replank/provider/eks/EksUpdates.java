package dev.replank.provider.eks;

import dev.replank.cluster.Version;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.Checkpoint;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.eks.EksCheckpoints.Reference;
import dev.replank.provider.support.AwsSession;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.eks.model.DescribeUpdateRequest;
import software.amazon.awssdk.services.eks.model.Nodegroup;
import software.amazon.awssdk.services.eks.model.Update;
import software.amazon.awssdk.services.eks.model.UpdateClusterVersionRequest;
import software.amazon.awssdk.services.eks.model.UpdateNodegroupVersionRequest;
import software.amazon.awssdk.services.eks.model.UpdateStatus;
import software.amazon.awssdk.services.eks.model.UpdateType;

/**
 * Runs one update of a cluster, a node group or an add-on to its end, however often it is asked to.
 *
 * <p>A stored update is followed. With none stored, any that is under way is waited for, and then one is started if there
 * is still need. Its token comes from the purpose and from the last failure, so a start whose reply was lost is not
 * doubled, and a resume after a failure starts afresh.
 *
 * @param group null unless the update is a node group's
 * @param addOn null unless the update is an add-on's
 * @param purpose the same for each repeat, and different for any other update
 */
record EksUpdates(
        EksApi cluster,
        ProviderContext context,
        @Nullable String group,
        @Nullable AddOn addOn,
        String purpose,
        CallDeadline deadline) {
    /** Starts the update, once no other is under way. Returns null if there is no need. */
    interface Start {
        @Nullable
        Update with(String token) throws InterruptedException;
    }

    void upgradeControlPlane(Version to) throws InterruptedException {
        run(token -> {
            if (!to.isNewerThan(Version.parse(cluster.describe().version()))) {
                return null;
            }
            var request = UpdateClusterVersionRequest.builder()
                    .name(cluster.name())
                    .version(to.majorMinor())
                    .clientRequestToken(token);
            return EksApi.change("eks:UpdateClusterVersion", () -> cluster.eks().updateClusterVersion(request.build()))
                    .update();
        });
    }

    void rollGroup(String name, NodeGroupTargets targets) throws InterruptedException {
        run(token -> {
            Nodegroup now = cluster.group(name);
            // After a failure, what EKS says of the group need not hold for its nodes.
            if (lastFailure().isEmpty() && targets.areMetBy(now, context.listMachines(EksProvider.GROUP_LABEL, name))) {
                return null;
            }
            NodeGroupTargets.Goal goal = targets.prepare(now, purpose);
            var request = UpdateNodegroupVersionRequest.builder()
                    .clusterName(cluster.name())
                    .nodegroupName(name)
                    .version(goal.version())
                    .releaseVersion(goal.release())
                    .launchTemplate(goal.template())
                    .clientRequestToken(token)
                    .build();
            return EksApi.change(
                            "eks:UpdateNodegroupVersion", () -> cluster.eks().updateNodegroupVersion(request))
                    .update();
        });
    }

    void run(Start start) throws InterruptedException {
        String id = stored(EksCheckpoints.UPDATES);
        if (id.isEmpty() || id.equals(lastFailure())) {
            awaitOthers();
            Update started = start.with(AwsClients.token(purpose + lastFailure()));
            if (started == null) {
                return;
            }
            id = started.id();
            EksCheckpoints.UPDATES.put(context.cluster(), purpose, new Reference(id));
        }
        requireSuccess(awaitEnd(id));
    }

    private void awaitOthers() throws InterruptedException {
        var pages = cluster.eks()
                .listUpdatesPaginator(
                        ask -> ask.name(cluster.name()).nodegroupName(group).addonName(addOnName()));
        for (String id : AwsSession.all("eks:ListUpdates", pages::updateIds)) {
            if (describe(id).status() == UpdateStatus.IN_PROGRESS) {
                Update other = awaitEnd(id);
                if (other.type() == UpdateType.VERSION_UPDATE) {
                    requireSuccess(other);
                }
            }
        }
    }

    private Update awaitEnd(String id) throws InterruptedException {
        return deadline.await(
                "EKS to end update " + id + " of " + subject() + ", which goes on without replank",
                () -> Optional.of(describe(id)).filter(update -> update.status() != UpdateStatus.IN_PROGRESS));
    }

    private void requireSuccess(Update update) {
        if (update.status() != UpdateStatus.SUCCESSFUL) {
            EksCheckpoints.FAILED_UPDATES.put(context.cluster(), purpose, new Reference(update.id()));
            String reasons = EksApi.reasons(update.errors().stream()
                    .map(error -> EksApi.reason(
                            error.errorCodeAsString(),
                            addOn == null ? error.errorMessage() : addOn.masked(error.errorMessage()),
                            error.resourceIds())));
            throw ProviderError.terminal("EKS's update " + update.id() + " of " + subject() + " ended as "
                    + update.statusAsString() + ": " + reasons + ". A resume starts a new one");
        }
    }

    private Update describe(String id) throws InterruptedException {
        var request = DescribeUpdateRequest.builder()
                .name(cluster.name())
                .nodegroupName(group)
                .addonName(addOnName())
                .updateId(id);
        // An update that has only just begun may not be known yet.
        return EksApi.unlessMissing("eks:DescribeUpdate", () -> cluster.eks().describeUpdate(request.build()))
                .orElseThrow(() -> ProviderError.retryable("EKS does not know update " + id + " of " + subject()))
                .update();
    }

    private @Nullable String addOnName() {
        return addOn == null ? null : addOn.name();
    }

    private String subject() {
        if (addOn != null) {
            return "add-on " + addOn.name();
        }
        return group == null ? "cluster " + cluster.name() : "node group " + group;
    }

    private String lastFailure() {
        return stored(EksCheckpoints.FAILED_UPDATES);
    }

    private String stored(Checkpoint<Reference> checkpoint) {
        return checkpoint.get(context.cluster(), purpose).map(Reference::id).orElse("");
    }
}
