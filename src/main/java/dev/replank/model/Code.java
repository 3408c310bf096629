package dev.replank.model;

/** The stable code of a finding. */
public enum Code {
    NO_ROOM(false),
    NOWHERE_TO_GO(false),
    SPREAD(false),
    QUOTA(false),
    TWO_BUDGETS(false),
    BUDGET_BLOCKS(false),
    BUDGET_USED_UP(false),
    RETURNS_TO_NODE(false),
    STALLS(false),
    VERSION_SKEW(false),
    BUDGET_VETO(true),
    DO_NOT_DISRUPT(true),
    LOCAL_VOLUME(true),
    SINGLE_REPLICA(true),
    DOWNTIME(true),
    NO_CONTROLLER(true),
    RUNNING_JOB(true),
    DOWNGRADE(true),
    RUNS_SHORT(true);

    private final boolean acceptable;

    Code(boolean acceptable) {
        this.acceptable = acceptable;
    }

    /** What cannot work cannot be accepted. */
    public boolean acceptable() {
        return acceptable;
    }

    @Override
    public String toString() {
        return Words.of(this);
    }
}
