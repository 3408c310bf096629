package dev.replank.platform.asg;

import dev.replank.model.Action;
import dev.replank.model.ShellCommand;
import dev.replank.platform.asg.Account.Order;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Patience;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Every change to a group's sizes and processes. One is made at a time, from a fresh read, and is noted first.
 *
 * <p>Auto Scaling takes no token by which to know a repeated request, so a raise is noted with the size that it starts from.
 * Whoever comes next, after a crash or a lost reply, settles it by the size that it finds, before changing that size again.
 * The desired size is only ever moved by one from what it is, so an autoscaler's changes stand, and is never set below
 * the number of instances, which would let the group choose one to end.
 */
final class Sizes {
    private static final Duration SHOWN_WITHIN = Duration.ofMinutes(1);

    private final Scaling scaling;
    private final Cluster cluster;

    Sizes(Scaling scaling, Cluster cluster) {
        this.scaling = scaling;
        this.cluster = cluster;
    }

    /** Takes the order for the node's successor one step on, and returns its instance once it has one. */
    synchronized Optional<String> claim(String name, Action.Call call, String old) throws InterruptedException {
        Group group = scaling.require(name);
        Account account = settled(group);
        Order order = account.orders().get(call.node());
        if (order != null && group.has(order.instance()) && order.call().equals(call.id())) {
            return Optional.of(order.instance());
        }
        group.requireAbleToReplace();
        // An earlier attempt's order is taken over if its instance was lost, as the group replaces that unasked.
        if (order == null || group.has(order.instance())) {
            place(
                    group,
                    account,
                    call.node(),
                    new Order(call.id(), old, call.surge(), call.surge() ? group.desired() : Order.PLACED, "", ""));
            return Optional.empty();
        }
        Optional<String> instance = account.unclaimedIn(group);
        if (instance.isPresent()) {
            account.with(call.node(), order.filled(call.id(), instance.get(), ""))
                    .savedIn(cluster);
        } else if (group.desired() <= group.live().size()) {
            // Nothing is on its way: an autoscaler has taken the raise back.
            raise(group, account, group.live().size() + 1);
        }
        return instance;
    }

    synchronized void name(String group, Action.Call call, String instance, String node) {
        Account account = Account.of(cluster, group).orElseThrow();
        Order order = Objects.requireNonNull(account.orders().get(call.node()));
        account.with(call.node(), order.filled(call.id(), instance, node)).savedIn(cluster);
    }

    /** Ends a worker's instance. Unless it is beyond the group's size, the group launches another, which is ordered here for the turn to claim. */
    synchronized void remove(String name, Action.Call call, String instance) throws InterruptedException {
        Group group = scaling.require(name);
        if (!group.has(instance)) {
            return;
        }
        Account account = settled(group);
        Optional<String> orderedFor = account.orders().entrySet().stream()
                .filter(each -> each.getValue().instance().equals(instance))
                .map(Map.Entry::getKey)
                .findFirst();
        if (call.surge()) {
            // A new machine that is withdrawn takes its order with it.
            orderedFor.ifPresent(node -> account.with(node, null).savedIn(cluster));
        } else if (orderedFor.filter(cluster.standing().inTurns()::contains).isEmpty()) {
            group.requireAbleToReplace();
            place(group, account, call.node(), new Order("", instance, false, Order.PLACED, "", ""));
        }
        terminate(group, instance, call.surge());
    }

    /** Takes back the surge for a node, unless a Node has come of it: that one is returned, as it may have pods. */
    synchronized Optional<String> cancel(String name, String node) throws InterruptedException {
        Group group = scaling.require(name);
        Account account = settled(group);
        Order order = account.orders().get(node);
        if (order == null) {
            return Optional.empty();
        }
        Optional<String> instance =
                group.has(order.instance()) ? Optional.of(order.instance()) : account.unclaimedIn(group);
        if (instance.isPresent()) {
            Optional<String> registered = cluster.nodeOf(instance.get());
            account = account.with(node, order.filled(order.call(), instance.get(), registered.orElse("")))
                    .savedIn(cluster);
            if (registered.isPresent()) {
                return registered;
            }
            terminate(group, instance.get(), true);
        } else if (group.desired() > Math.max(group.live().size(), group.min())) {
            requireStuck(group);
            scaling.setDesired(name, group.desired() - 1);
        }
        account.with(node, null).savedIn(cluster);
        return Optional.empty();
    }

    synchronized void restore() throws InterruptedException {
        for (Account account : Account.all(cluster)) {
            if (scaling.group(account.group()).isPresent()) {
                restore(account);
            }
            account.closeIn(cluster);
        }
    }

    private void restore(Account account) throws InterruptedException {
        String name = account.group();
        for (Map.Entry<String, Order> each : account.orders().entrySet()) {
            if (each.getValue().surge() && each.getValue().node().isEmpty()) {
                cancel(name, each.getKey());
            }
        }
        Group group = scaling.require(name);
        if (group.desired() != account.desired()) {
            cluster.tell(
                    "Group " + name + " has the desired size " + group.desired() + ", where it had " + account.desired()
                            + ". An autoscaler changed it, or a machine was lost on the way. It is left so, as its machines may have pods.");
        }
        if (account.hasRaisedMaxOf(group)) {
            int max = Math.max(account.max(), group.desired());
            scaling.setMax(name, max);
            if (max != account.max()) {
                cluster.tell("Group " + name + " keeps the maximum " + max + ". Put it back to " + account.max()
                        + " once a node has been drained and removed.");
            }
        }
        if (!account.rebalanced() || !group.suspended().contains(Group.REBALANCE)) {
            return;
        }
        if (group.isUneven()) {
            cluster.tell("Group " + name + " keeps " + Group.REBALANCE
                    + " suspended, as its zones are uneven and it would end a node that has not been drained."
                    + " Once they are even, run: "
                    + ShellCommand.of(
                            "aws",
                            "autoscaling",
                            "resume-processes",
                            "--region",
                            scaling.region(),
                            "--auto-scaling-group-name",
                            name,
                            "--scaling-processes",
                            Group.REBALANCE));
        } else {
            scaling.setRebalancing(name, true);
        }
    }

    /** The group's account, in which no raise is in doubt. One that did not happen is forgotten, and its call orders afresh. */
    private Account settled(Group group) {
        Account noted = Account.of(cluster, group.name()).orElseGet(() -> Account.opening(group));
        Account account = noted;
        for (Map.Entry<String, Order> each : noted.orders().entrySet()) {
            Order order = each.getValue();
            if (order.raisingFrom() != Order.PLACED) {
                account = account.with(each.getKey(), group.desired() > order.raisingFrom() ? order.placed() : null);
            }
        }
        return account.equals(noted) ? noted : account.savedIn(cluster);
    }

    private void place(Group group, Account before, String node, Order order) throws InterruptedException {
        Account account = before.tidied(group, cluster.standing().inTurns())
                .with(node, order)
                .savedIn(cluster);
        try {
            // Else the group would even out its zones by ending machines that nobody has drained.
            if (account.rebalanced() && !group.suspended().contains(Group.REBALANCE)) {
                scaling.setRebalancing(group.name(), false);
            }
            if (order.surge()) {
                boolean raised = raise(group, account, group.desired() + 1);
                current(account).with(node, raised ? order.placed() : null).savedIn(cluster);
            }
        } catch (CloudError error) {
            if (!error.isPassing()) {
                // By the time of a resume, a greater size could be an autoscaler's doing.
                current(account).with(node, null).savedIn(cluster);
            }
            throw error;
        }
    }

    /** False if the desired size has changed since the group was read, so that this size might lower it. */
    private boolean raise(Group group, Account account, int size) throws InterruptedException {
        if (size > group.max()) {
            account.raisingMax(group, size).savedIn(cluster);
            scaling.setMax(group.name(), size);
        }
        if (scaling.require(group.name()).desired() != group.desired()) {
            return false;
        }
        scaling.setDesired(group.name(), size);
        return true;
    }

    /** Were an instance to come just as the size is lowered, the group would end an older one in its place. */
    private void requireStuck(Group group) throws InterruptedException {
        if (!group.suspended().contains("Launch")
                && scaling.attempts(group.name()).stream()
                        .limit(1)
                        .allMatch(attempt -> attempt.failure().isEmpty())) {
            throw CloudError.passing("group " + group.name() + " is still launching an instance");
        }
    }

    private Account current(Account account) {
        return Account.of(cluster, account.group()).orElse(account);
    }

    private void terminate(Group group, String instance, boolean decrement) throws InterruptedException {
        // At its minimum, where only somebody else can have put it, a group refuses to decrement.
        scaling.terminate(instance, decrement && group.desired() > group.min());
        Patience.until(
                SHOWN_WITHIN,
                "group " + group.name() + " to let go of " + instance,
                () -> Optional.of(scaling.require(group.name())).filter(now -> !now.has(instance)));
    }
}
