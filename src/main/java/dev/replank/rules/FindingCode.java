package dev.replank.rules;

import dev.replank.text.Words;

/** The stable code of a finding. Its meaning and its fix are Markdown, from which docs/reference/findings.md is generated. */
public enum FindingCode {
    NO_ROOM(
            Level.BLOCKER,
            "The other nodes lack the CPU, memory, pod slots, volume slots or host port that the pod needs.",
            "Use `--strategy surge`, which adds a node first, or add a node yourself."),
    NOWHERE_TO_GO(
            Level.BLOCKER,
            "A node selector, affinity, taint or volume keeps the pod off every other node.",
            "Relax that constraint, or add a node that meets it."),
    SPREAD(
            Level.BLOCKER,
            "A hard topology spread constraint counts the cordoned node, so the replacement would stay " + "Pending.",
            "Set `nodeTaintsPolicy: Honor` on the constraint."),
    QUOTA(
            Level.BLOCKER,
            "A ResourceQuota would refuse the replacement, even with the old pod gone.",
            "Raise the quota."),
    TWO_BUDGETS(
            Level.BLOCKER,
            "Two PodDisruptionBudgets (PDBs) select one pod. Kubernetes refuses every eviction of such a pod. "
                    + "It is only a warning for an [operator's PDB](pod-moves.md#pods-of-operators): one that has an owner, or is named "
                    + "for a custom controller's pod.",
            "Narrow the selector of one PDB, or delete it."),
    BUDGET_BLOCKS(
            Level.BLOCKER,
            "The PodDisruptionBudget (PDB) allows no eviction, as `minAvailable: 67%` of 3 replicas does, and "
                    + "the pod's replacement cannot start first. It is only a warning for an [operator's "
                    + "PDB](pod-moves.md#pods-of-operators): one that has an owner, or is named for a custom controller's pod.",
            "Loosen the PDB with the `kubectl patch` command that the finding prints. Another replica helps "
                    + "only under some PDBs, and the finding says whether it would. If the PDB selects only a "
                    + "database's primary, switch the primary over to a new node."),
    BUDGET_USED_UP(
            Level.BLOCKER,
            "Pods that are not ready have used up the disruptions that the PodDisruptionBudget (PDB) allows. "
                    + "It is only a warning for an [operator's PDB](pod-moves.md#pods-of-operators): one that has an owner, or is named "
                    + "for a custom controller's pod.",
            "Repair those pods, or set `unhealthyPodEvictionPolicy: AlwaysAllow` on the PDB."),
    RETURNS_TO_NODE(
            Level.BLOCKER,
            "The pod's replacements come back to the cordoned node.",
            "Narrow the pod's tolerations, or remove its `nodeName`."),
    RELEASE_UNDONE(
            Level.BLOCKER,
            "During a run, replank [released](pod-moves.md) the pod from its ReplicaSet to start a "
                    + "replacement, and something gave it back three times.",
            "Stop whatever restores the pod's labels or owner, or annotate the workload with "
                    + "`replank.dev/move: evict-first`."),
    STALLS(
            Level.BLOCKER,
            "The simulated upgrade would wait without end, for a cause that has no code of its own. The "
                    + "finding names what it waits for.",
            "Remove that cause, and plan again."),
    VERSION_SKEW(
            Level.BLOCKER,
            "`--to` breaks one of Kubernetes' [version rules](../guides/upgrade.md#version-rules), as by skipping a minor "
                    + "version of the control plane. The plan [still simulates the "
                    + "workers](#behind-a-blocker-of-the-control-plane).",
            "Run the commands that the finding prints, in order."),
    OTHER_UPGRADE(
            Level.BLOCKER,
            "An unfinished upgrade asks for another target, other nodes or another strategy. Nothing is "
                    + "simulated.",
            "Finish it with `replank resume`, take it back with `replank rollback`, "
                    + "or give it up with `kubectl delete upgrade NAME`."),
    ETCD_QUORUM(
            Level.BLOCKER,
            "Upgrading a control plane node could leave etcd without a majority. The plan [still simulates "
                    + "the workers](#behind-a-blocker-of-the-control-plane).",
            "Have three healthy control plane nodes before you start."),
    GREEN_POOL(
            Level.BLOCKER,
            "In [blue-green](../guides/strategies.md#blue-green), the new (green) pool runs another version or image, "
                    + "cannot be made, or cannot be told from the old (blue) pool. Nothing is simulated.",
            "If green runs something else, check `--to` and `--image`, or give `--green` a new name. If the "
                    + "platform cannot make it, make it yourself and name it with `--green`. If no label names the "
                    + "pools, label the nodes and give `--pool-label`. If the green pools of several blue ones "
                    + "conflict, take one `--pool` at a time."),
    PLATFORM(
            Level.BLOCKER,
            "The [platform](../platforms/README.md) cannot do what is asked, as when it does not offer the "
                    + "version. The code is also used for a warning about what a platform will do or leave undone.",
            "The finding names the platform's object and the change that it needs. `replank status "
                    + "--available` lists the versions that a cloud offers."),
    PLATFORM_RISK(
            Level.ACCEPTABLE_BLOCKER,
            "The [platform](../platforms/README.md) can do what is asked, but at a cost, such as an add-on "
                    + "that the target version does not support. A lesser risk is only a warning.",
            "Remove the risk that the finding names, as by updating that add-on first, or accept it."),
    BUDGET_VETO(
            Level.ACCEPTABLE_BLOCKER,
            "The PodDisruptionBudget (PDB) says `maxUnavailable: 0` or `minAvailable: 100%`, which replank "
                    + "reads as its owner's wish that no pod be moved.",
            "Ask the owner. If you accept it, replank starts each replacement first, which keeps to the PDB."),
    DO_NOT_DISRUPT(
            Level.ACCEPTABLE_BLOCKER,
            "An annotation asks that the pod be left where it is: `karpenter.sh/do-not-disrupt`, as `true` or "
                    + "a duration that has yet to pass, or the cluster autoscaler's `safe-to-evict: \"false\"`.",
            "Ask its owner, and then accept the finding or remove the annotation."),
    LOCAL_VOLUME(
            Level.ACCEPTABLE_BLOCKER,
            "A local volume, or [data in a `hostPath`](pod-moves.md#volumes), would be lost with the machine. It is "
                    + "only a warning for a DaemonSet, a static pod or a claim that no pod mounts, and where the "
                    + "machine stays but the pod may leave its data behind.",
            "Use `--strategy in-place`, or move the data. If you accept it, a pod with a claim stays Pending "
                    + "until you give it another volume."),
    SINGLE_REPLICA(
            Level.ACCEPTABLE_BLOCKER,
            "The workload has one replica, which must stop before its replacement can start. It is only a "
                    + "warning for a pod with no claim, disk or Service (one for metrics aside), and for a workload "
                    + "that is down already.",
            "Add a replica, or accept the downtime and pick a quiet time."),
    DOWNTIME(
            Level.ACCEPTABLE_BLOCKER,
            "The workload's last ready pod must stop before another can start. It is only a warning for a pod "
                    + "with no claim, disk or Service (one for metrics aside), and for a workload that is down already.",
            "Add a replica, or accept the downtime and pick a quiet time."),
    NO_CONTROLLER(
            Level.ACCEPTABLE_BLOCKER,
            "The pod has no controller, so nothing would replace it.",
            "Put it under a Deployment, or delete it."),
    RUNNING_JOB(
            Level.WARNING_OR_BLOCKER,
            "A Job's pod is running. Its node goes last, and waits `--job-wait` for it. If the pod still runs "
                    + "then, the finding blocks the drain.",
            "Let the Job finish, or give `--accept running-job` to evict the pod after that wait."),
    DOWNGRADE(
            Level.ACCEPTABLE_BLOCKER,
            "Nodes run something newer than `--to`. Or a [rollback of a finished "
                    + "upgrade](../guides/rollback.md#which-nodes-go-back) cannot tell which nodes were up to date before that upgrade.",
            "Check `--to`, or leave those nodes out."),
    NO_WAY_BACK(
            Level.BLOCKER,
            "`spec.rollbackOf` names an upgrade that [cannot be rolled back](../guides/rollback.md#when-replank-refuses) as asked.",
            "Correct the Upgrade that asks for the rollback, or delete it."),
    WEBHOOK_BACKEND(
            Level.ACCEPTABLE_BLOCKER,
            "The workload's last ready pod must stop before another can start, and it alone serves an "
                    + "admission webhook that fails closed.",
            "Add a replica, or set `failurePolicy: Ignore` on the webhook."),
    ONLY_CONTROL_PLANE(
            Level.ACCEPTABLE_BLOCKER,
            "This is the only control plane node, so the API is down during its upgrade.",
            "Add control plane nodes, or [back up etcd](../guides/backup.md) and accept the outage."),
    ONLY_LOAD_BALANCER(
            Level.ACCEPTABLE_BLOCKER,
            "This is the only node labelled `baremetal.cluster.gke.io/lbnode=true`, so its load balancer "
                    + "addresses are down during its upgrade.",
            "Add a second load balancer node."),
    ETCD_MEMBERSHIP(
            Level.ACCEPTABLE_BLOCKER,
            "Control plane machines would be replaced, and replank neither adds nor removes etcd's members. "
                    + "It is not given on kops.",
            "Use `--strategy in-place`. Accept it only if your hooks manage the members."),
    NO_BOOT_ID(
            Level.ACCEPTABLE_BLOCKER,
            "The node would be upgraded in place at the same version, and reports no `bootID`. So it cannot "
                    + "show that it has restarted.",
            "Use `--strategy surge`. Accept it only if the machine registers as a new Node."),
    HAND_EDITS(
            Level.ACCEPTABLE_BLOCKER,
            "kubeadm would [overwrite settings](../platforms/kubeadm.md#hand-edits) that only the node's own files hold, "
                    + "or the files could not be compared.",
            "Move those settings into kubeadm's ConfigMaps, or into patches."),
    REBOOT_UNKNOWN(
            Level.ACCEPTABLE_BLOCKER,
            "With `--if-reboot-required`, a machine [gave no answer](../guides/patching.md), and so counts as "
                    + "needing a reboot. In `plan` it is only a warning.",
            "Fix the error that the finding quotes, or leave the node out with `-l`."),
    MISSING_PERMISSIONS(
            Level.ACCEPTABLE_BLOCKER,
            "Your role lacks [RBAC verbs that the run needs](permissions.md). Only `plan` can accept this.",
            "Ask for the verbs that the finding lists."),
    UNSEEN_ATTACHMENTS(
            Level.ACCEPTABLE_BLOCKER,
            "Your role may not list VolumeAttachments, so a machine could be taken down with a disk still "
                    + "attached.",
            "Ask for `list` and `watch` on VolumeAttachments."),
    REMOVED_API(
            Level.ACCEPTABLE_BLOCKER,
            "Clients still call an API that the target version removes.",
            "Update those clients."),
    PROBE_FAILS(
            Level.BLOCKER,
            "A [`--probe` URL](../guides/health.md#probes) fails before the start.",
            "Fix the service or the URL, or leave the probe out."),
    GATE_FAILS(
            Level.BLOCKER,
            "A [gate on metrics](../guides/health.md#gates-on-metrics) returns a series or matches a firing alert before the "
                    + "start, or Prometheus gives no answer.",
            "Fix the fault that the gate shows, the gate itself, or the connection to Prometheus."),
    CONTROL_PLANE_UNWELL(
            Level.ACCEPTABLE_BLOCKER,
            "The API server, a control plane node or one of its pods is not ready.",
            "Repair it first. `replank check` lists the faults."),
    UNHEALTHY(
            Level.WARNING_OR_BLOCKER,
            "In a plan, a fault that the cluster has already. A fault that appears during the run [holds the "
                    + "run, and then halts it](../guides/health.md#what-a-run-watches).",
            "`replank check` lists the faults. After a halt, repair the fault and resume, or roll back."),
    RUNS_SHORT(
            Level.WARNING,
            "The workload lacks a replica until the drained node is back or replaced.",
            "Add a node that the pod fits, if the workload cannot spare a replica."),
    NOT_HELD(
            Level.WARNING_OR_BLOCKER,
            "Under [`follow`](../guides/follow.md), the other tool may evict the workload's pods before their "
                    + "replacements start. It is a blocker if admission refuses the temporary PodDisruptionBudget (PDB) "
                    + "that would hold them.",
            "It depends on the cause that the finding gives: run the [guard](../guides/guard.md) where the "
                    + "workload's own PDB lets a pod go, make room for an extra pod, or allow replank to create PDBs. "
                    + "Otherwise see that the workload can spare a pod."),
    DRAIN_STALLS(
            Level.ACCEPTABLE_BLOCKER,
            "Another tool's drain would reach its time limit, or never end.",
            "Make room for the pod, or loosen its PodDisruptionBudget."),
    TWO_WRITERS(
            Level.WARNING,
            "A single replica's replacement starts first, so for a moment both pods can write to its "
                    + "ReadWriteMany volume.",
            "If two must never run at once, annotate the workload with `replank.dev/move: evict-first`."),
    PARTIAL_LABEL(
            Level.WARNING,
            "The pod selects a label that only some of a pool's nodes have, so new nodes may lack it. Labels "
                    + "that Kubernetes sets, such as the zone, do not count.",
            "Have the pool set the label on its nodes."),
    EMPTY_DIR_STATE(
            Level.WARNING,
            "A StatefulSet, or a single serving replica, loses the data in its `emptyDir`. If its replacement "
                    + "starts first, two pods may serve for a moment.",
            "Keep the data in a persistent volume. To prevent two pods, annotate the workload with "
                    + "`replank.dev/move: evict-first`."),
    EMPTY_DIR(
            Level.WARNING,
            "A pod loses the data in its `emptyDir`.",
            "Use a persistent volume, if the data is more than a cache."),
    EPHEMERAL_VOLUME(
            Level.WARNING,
            "A pod loses the data in a generic ephemeral volume or an inline CSI disk.",
            "Use a PersistentVolumeClaim, if the data is more than a cache."),
    RUNS_TWICE(
            Level.WARNING,
            "A single replica's replacement starts first, so two pods run for a moment. A scheduler could do "
                    + "its work twice.",
            "If two must never run at once, annotate the workload with `replank.dev/move: evict-first`."),
    NO_PRE_STOP(
            Level.WARNING,
            "A serving pod has no `preStop` hook, and may drop requests as it exits.",
            "Add `preStop: {sleep: {seconds: 5}}`, or give [`--withdraw`](pod-moves.md#requests-lost-at-shutdown)."),
    MEMORY_AUTOSCALER(
            Level.WARNING,
            "The workload's HorizontalPodAutoscaler may count the memory of both the old pod and its "
                    + "replacement, and scale up.",
            "Leave room for that, or annotate the workload with `replank.dev/move: evict-first`."),
    LEFT_ALONE(
            Level.WARNING,
            "Karpenter, Fargate, Autopilot or another platform runs these nodes, so `upgrade` does not "
                    + "replace them. `plan` counts Karpenter's nodes as outdated and simulates Karpenter's own drains, "
                    + "whose findings are warnings.",
            "Give `--include karpenter` or `--include fargate`, or have that platform replace the nodes."),
    MANAGED_ELSEWHERE(
            Level.WARNING,
            "Terraform seems to have made a pool that blue-green would replace. Or AKS, Cluster API or "
                    + "another hosted service makes the pool's machines, and no `--hooks` are given.",
            "Let that tool replace the nodes, under the [`replank follow`](../guides/follow.md) command that "
                    + "the finding prints."),
    KARPENTER_DRIFT(
            Level.WARNING,
            "Upgrading the control plane can make [Karpenter](../platforms/karpenter.md) replace nodes that "
                    + "the run does not take. Or a halt has lifted replank's holds on Karpenter's nodes.",
            "Give `--include karpenter`, or pin the images in Karpenter's node classes."),
    ADD_ON_UPDATES(
            Level.WARNING,
            "Lists the updates that [`--addons`](../platforms/eks.md#add-ons) will make. EKS restarts the add-ons' "
                    + "pods in its own way.",
            "Read the list before you confirm."),
    PINNED(
            Level.WARNING,
            "In blue-green, the workload can run only on the pool that pods are leaving.",
            "Change its `nodeSelector` with [`replank migrate`](commands.md#replank-migrate)."),
    OTHER_SCHEDULER(
            Level.WARNING,
            "The pod names another scheduler, and was simulated by the default scheduler's rules.",
            "Check yourself that its scheduler can place the replacement."),
    CUSTOM_CONTROLLER(
            Level.WARNING,
            "The pod has a custom controller or owner. The plan assumes that it makes an evicted pod again, "
                    + "as a StatefulSet does.",
            "Check yourself that it does."),
    RESOURCE_CLAIMS(
            Level.WARNING,
            "The pod has ResourceClaims, and the plan does not check whether another node has the devices.",
            "Check yourself that one has."),
    RELEASE_REFUSED(
            Level.WARNING,
            "Admission refused a dry run of the patch that [releases a pod](pod-moves.md) from its "
                    + "ReplicaSet. Such pods will be evicted before their replacements start, which the simulation does "
                    + "not show.",
            "Allow the patch in the admission policy."),
    NOT_CHECKED(
            Level.WARNING,
            "Names what was absent from the dump, or could not be read. If its object is `Plan verdict`, the "
                    + "gap [could change the verdict](../guides/offline.md#when-the-dump-is-incomplete).",
            "Plan with a role that may read more, or from the output of `replank snapshot`."),
    UNUSED_ACCEPT(
            Level.WARNING,
            "An `--accept` matches no finding, or only one that cannot be accepted. It is not given for a "
                    + "plan that resumes or has nothing to do.",
            "Check the code and the name, or leave that `--accept` out."),
    OUTLASTS_WINDOW(
            Level.WARNING,
            "The estimated time is longer than `--window` stays open, so the upgrade may need several " + "windows.",
            "Widen the window, or take more nodes at a time."),
    NOT_REHEARSED(
            Level.WARNING,
            "replank does not report this code. It takes the name so that scripts which give it to `--accept` "
                    + "keep working.",
            "Nothing is needed."),
    CORDONED(
            Level.WARNING,
            "`follow` finds the node cordoned already, and may move one of its pods.",
            "Uncordon the node, or leave it out."),
    SECOND_COPY(
            Level.WARNING,
            "The pod's replacement [may not turn ready](pod-moves.md#when-a-second-copy-cannot-become-ready) while the old pod runs.",
            "Annotate the workload with `replank.dev/move: evict-first`."),
    NOT_WITHDRAWN(
            Level.WARNING,
            "During a run, `--withdraw` could not keep the pod out of its Services.",
            "Allow `patch` on `pods/status`."),
    CANNOT_HALT(
            Level.WARNING,
            "The run has halted, but another tool's update goes on. replank goes on holding its evictions.",
            "Stop the update with the tool that started it."),
    SKIPPED(
            Level.WARNING,
            "`--on-timeout skip` left the node as it was.",
            "Run the same command to try the node again."),
    FORCED(
            Level.WARNING,
            "`--on-timeout force` deleted the pod, past any PodDisruptionBudget.",
            "Check that its workload has recovered."),
    UNKNOWN_MACHINE(
            Level.WARNING,
            "A machine may be left over: a request for one has no known outcome, or an upgrade was deleted "
                    + "while it had one to spare.",
            "Look for the machine on your platform, by the request id or the name that the finding gives."),
    LEFT_MARKED(
            Level.WARNING,
            "A run that stopped early ran out of time while it removed its taints and cordons.",
            "Resume the upgrade, or roll it back."),
    DEFECT(
            Level.WARNING,
            "A defect in replank kept some progress from being shown or recorded. The run itself goes on.",
            "Report the stack trace that `--verbose` shows.");

    /** The most that a finding of this code does to an upgrade. */
    public enum Level {
        /** Going ahead could not work. */
        BLOCKER,
        ACCEPTABLE_BLOCKER,
        /** A warning that turns into an acceptable blocker, as during the run. */
        WARNING_OR_BLOCKER,
        WARNING
    }

    private final Level level;
    private final String meaning;
    private final String fix;

    FindingCode(Level level, String meaning, String fix) {
        this.level = level;
        this.meaning = meaning;
        this.fix = fix;
    }

    public Level level() {
        return level;
    }

    public String meaning() {
        return meaning;
    }

    public String fix() {
        return fix;
    }

    /** False where going ahead could not work, and for the codes that never block. */
    public boolean acceptable() {
        return level == Level.ACCEPTABLE_BLOCKER || level == Level.WARNING_OR_BLOCKER;
    }

    public boolean isAboutSecondCopy() {
        return this == RUNS_TWICE || this == TWO_WRITERS;
    }

    public boolean isAboutBudgets() {
        return this == TWO_BUDGETS || this == BUDGET_BLOCKS || this == BUDGET_USED_UP;
    }

    @Override
    public String toString() {
        return Words.of(this);
    }
}
