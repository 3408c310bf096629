package dev.replank.rules;

import dev.replank.text.Words;

/** The stable code of a finding. */
public enum FindingCode {
    NO_ROOM(false),
    NOWHERE_TO_GO(false),
    SPREAD(false),
    QUOTA(false),
    TWO_BUDGETS(false),
    BUDGET_BLOCKS(false),
    BUDGET_USED_UP(false),
    RETURNS_TO_NODE(false),
    RELEASE_UNDONE(false),
    STALLS(false),
    VERSION_SKEW(false),
    OTHER_UPGRADE(false),
    ETCD_QUORUM(false),
    GREEN_POOL(false),
    PLATFORM(false),
    PLATFORM_RISK(true),
    BUDGET_VETO(true),
    DO_NOT_DISRUPT(true),
    LOCAL_VOLUME(true),
    SINGLE_REPLICA(true),
    DOWNTIME(true),
    NO_CONTROLLER(true),
    RUNNING_JOB(true),
    DOWNGRADE(true),
    NO_WAY_BACK(false),
    WEBHOOK_BACKEND(true),
    ONLY_CONTROL_PLANE(true),
    ONLY_LOAD_BALANCER(true),
    ETCD_MEMBERSHIP(true),
    NO_BOOT_ID(true),
    HAND_EDITS(true),
    REBOOT_UNKNOWN(true),
    MISSING_PERMISSIONS(true),
    UNSEEN_ATTACHMENTS(true),
    REMOVED_API(true),
    PROBE_FAILS(false),
    GATE_FAILS(false),
    CONTROL_PLANE_UNWELL(true),
    UNHEALTHY(true),
    RUNS_SHORT(true),
    NOT_HELD(true),
    DRAIN_STALLS(true),
    // The rest are only ever warnings, so there is nothing to accept.
    TWO_WRITERS(false),
    PARTIAL_LABEL(false),
    EMPTY_DIR_STATE(false),
    EMPTY_DIR(false),
    EPHEMERAL_VOLUME(false),
    RUNS_TWICE(false),
    NO_PRE_STOP(false),
    MEMORY_AUTOSCALER(false),
    LEFT_ALONE(false),
    MANAGED_ELSEWHERE(false),
    KARPENTER_DRIFT(false),
    ADD_ON_UPDATES(false),
    PINNED(false),
    OTHER_SCHEDULER(false),
    CUSTOM_CONTROLLER(false),
    RESOURCE_CLAIMS(false),
    RELEASE_REFUSED(false),
    NOT_CHECKED(false),
    UNUSED_ACCEPT(false),
    OUTLASTS_WINDOW(false),
    /** No longer given. A script may still name it to {@code --accept}. */
    NOT_REHEARSED(false),
    CORDONED(false),
    SECOND_COPY(false),
    NOT_WITHDRAWN(false),
    CANNOT_HALT(false),
    SKIPPED(false),
    FORCED(false),
    UNKNOWN_MACHINE(false),
    LEFT_MARKED(false),
    DEFECT(false);

    private final boolean acceptable;

    FindingCode(boolean acceptable) {
        this.acceptable = acceptable;
    }

    /** False where going ahead could not work, and for the codes that never block. */
    public boolean acceptable() {
        return acceptable;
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
