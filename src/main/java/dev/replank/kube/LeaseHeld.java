package dev.replank.kube;

/** Another driver is upgrading this cluster right now. */
public final class LeaseHeld extends RuntimeException {
    private final String holder;

    LeaseHeld(String holder) {
        super("Another upgrade is running: " + holder
                + " holds Lease kube-system/replank. Wait for it or stop it, then run this again.");
        this.holder = holder;
    }

    public String holder() {
        return holder;
    }
}
