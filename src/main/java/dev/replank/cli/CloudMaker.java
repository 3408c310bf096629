package dev.replank.cli;

import dev.replank.kube.Connection;
import dev.replank.kube.Machine;
import dev.replank.kube.Notes;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Invocation;
import dev.replank.model.Node;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import dev.replank.platform.Nobody;
import dev.replank.platform.Platform;
import dev.replank.platform.PlatformRecord;
import dev.replank.platform.Recorded;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Hosted;
import dev.replank.platform.cloud.Inventory;
import dev.replank.platform.cloud.Offer;
import dev.replank.platform.cloud.Provider;
import dev.replank.platform.cloud.Site;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A platform with an API of its own. Its SDK is loaded, and credentials are sought, only once it is consulted. */
final class CloudMaker implements Maker {
    private final PlatformName name;
    private final Provider provider;
    private final PlatformOptions flags;
    private final List<Machine> machines;
    private final @Nullable Connection connection;
    private final Consumer<Function<Node, Ruling>> rule;
    private final List<String> lastWords = new CopyOnWriteArrayList<>();
    private @Nullable Contact contact;

    private record Contact(Cloud cloud, Notes notes, Advice advice) {}

    /**
     * @param connection null for a dump
     * @param rule has the nodes read with the given rulings
     */
    CloudMaker(
            PlatformName name,
            PlatformOptions flags,
            List<Machine> all,
            @Nullable Connection connection,
            Consumer<Function<Node, Ruling>> rule) {
        this.rule = rule;
        this.name = name;
        this.provider = Objects.requireNonNull(name.provider());
        this.flags = flags;
        this.machines = name.ownOf(all);
        this.connection = connection;
        if (machines.isEmpty() && connection != null) {
            throw new BadInput("no node of context " + connection.contextName() + " looks like one of " + name.title()
                    + ". Check the context and --platform.");
        }
    }

    @Override
    public PlatformName name() {
        return name;
    }

    @Override
    public RequestOptions.Defaults defaults() {
        return new RequestOptions.Defaults(
                provider.strategies(machines).get(0), connection == null || !provider.knowsWhatIsOutdated());
    }

    @Override
    public void check(Request request) {
        List<Strategy> supported = provider.strategies(machines);
        Strategy strategy = request.pace().strategy();
        if (!supported.contains(strategy)) {
            throw new BadInput(name.title() + " cannot upgrade these nodes by the strategy " + strategy + ". Use "
                    + supported.stream().map(Strategy::toString).collect(Collectors.joining(" or "))
                    + ", or drive the machines with --hooks.");
        }
        if (request.target().equals(Request.Target.NONE) && !provider.knowsWhatIsOutdated()) {
            throw new BadInput("nothing to upgrade to. Give a version; "
                    + (connection == null ? Invocation.NONE : connection.invocation()).available() + " lists them.");
        }
        flags.refuseKubeadmArgs();
        if (flags.reboot) {
            throw new BadInput("--reboot is for --platform kubeadm. Leave it out.");
        }
        if (!request.goesByTurns() && !request.scope().poolLabel().isEmpty()) {
            throw new BadInput(name.title() + " names its own pools. Leave out --pool-label.");
        }
        if (name != PlatformName.ANTHOS && !request.green().addresses().isEmpty()) {
            throw new BadInput("--green-address is for Anthos bare metal. Leave it out.");
        }
        if (strategy == Strategy.PLATFORM
                && !Collections.disjoint(verbs(request), Set.of(Verb.BEFORE_DRAIN, Verb.AFTER_DRAIN, Verb.CHECK))) {
            throw new BadInput(
                    "--strategy platform drains no node itself, so it cannot run the hooks before-drain, after-drain or check. Use --strategy blue-green.");
        }
        provider.check(request);
    }

    @Override
    public Advice consult(Request request, boolean optional) {
        if (connection == null) {
            return unasked(request, "a dump does not say.");
        }
        try {
            return contact(request).advice();
        } catch (CloudError | BadInput error) {
            // Only the platform can tell which nodes these mean.
            if (!optional
                    || request.target().equals(Request.Target.NONE)
                    || !request.target().image().isEmpty()) {
                throw error;
            }

            return unasked(request, String.valueOf(error.getMessage()));
        }
    }

    @Override
    public Platform open(Request request) {
        check(request);
        PlatformRecord record = flags.record(name);
        boolean rollback = request.steering().rollback();
        record.requireAbleToCarryOn(Objects.requireNonNull(connection), rollback);
        Contact made = contact(request);
        Set<Verb> own =
                made.advice().verbs().stream().filter(verb -> !verb.isGate()).collect(Collectors.toUnmodifiableSet());
        return new Recorded(flags.gated(new Hosted(made.cloud(), own)), record, connection, made.notes(), rollback);
    }

    /** After the platform has been consulted. */
    Offer offer() {
        try {
            return Objects.requireNonNull(contact).cloud().offer();
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    @Override
    public List<String> lastWords() {
        return lastWords.stream().distinct().toList();
    }

    @Override
    public void close() {
        if (contact != null) {
            contact.cloud().close();
        }
    }

    private Contact contact(Request request) {
        if (contact == null) {
            Connection cluster = Objects.requireNonNull(connection);
            Notes notes = new Notes(cluster);
            Cloud cloud = provider.open(new Site(
                    cluster,
                    cluster.invocation(),
                    request,
                    machines,
                    flags.site.overrides(),
                    System.getenv(),
                    notes,
                    lastWords::add));
            try {
                Inventory inventory = cloud.inventory();
                rule.accept(node -> rulingOf(node, inventory));
                Set<Verb> verbs = new HashSet<>(verbs(request));
                verbs.addAll(inventory.chores());
                contact = new Contact(
                        cloud,
                        notes,
                        new Advice(
                                name.title() + ", " + inventory.where(),
                                verbs,
                                inventory.findings(),
                                inventory.groups()));
            } catch (InterruptedException e) {
                throw interrupted();
            } finally {
                if (contact == null) {
                    cloud.close();
                }
            }
        }
        return contact;
    }

    private Ruling rulingOf(Node node, Inventory inventory) {
        Ruling byLabels = provider.rulingOf(node);
        return inventory.rulings().getOrDefault(node.uid(), byLabels == Ruling.NONE ? Ruling.CURRENT : byLabels);
    }

    private Set<Verb> verbs(Request request) {
        Set<Verb> verbs = new HashSet<>(provider.verbs(request.pace().strategy()));
        verbs.addAll(flags.gated(new Nobody()).verbs());
        return verbs;
    }

    private Advice unasked(Request request, String why) {
        rule.accept(provider::rulingOf);
        return new Advice(name.title() + ", by the nodes' labels", verbs(request), List.of(), List.of())
                .with(Finding.warning(
                        Code.NOT_CHECKED,
                        Ref.PLATFORM,
                        name.title() + " was not asked about its versions, pools or add-ons: " + why,
                        "Plan against the cluster itself, with the platform's credentials."));
    }

    private CloudError interrupted() {
        Thread.currentThread().interrupt();
        return CloudError.lasting("interrupted while asking " + name.title() + ".");
    }
}
