package dev.replank.cli;

import dev.replank.kube.Machine;
import dev.replank.model.Words;
import dev.replank.platform.anthos.Anthos;
import dev.replank.platform.asg.Asg;
import dev.replank.platform.asg.Kops;
import dev.replank.platform.cloud.Provider;
import dev.replank.platform.eks.Eks;
import dev.replank.platform.gke.Gke;
import dev.replank.platform.iks.Iks;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code --platform} may name. Detection tries them in this order: Anthos' nodes carry GKE's label too. */
enum PlatformName {
    HOOKS("hooks", null),
    KUBEADM("kubeadm", null),
    NONE("--platform none", null),
    ANTHOS("Anthos bare metal", new Anthos()),
    GKE("GKE", new Gke()),
    EKS("EKS", new Eks()),
    KOPS("kops", new Kops()),
    IKS("IBM Cloud", new Iks()),
    ASG("Auto Scaling", new Asg());

    private final String title;

    @SuppressWarnings("ImmutableEnumChecker") // A provider has no state.
    private final @Nullable Provider provider;

    PlatformName(String title, @Nullable Provider provider) {
        this.title = title;
        this.provider = provider;
    }

    static PlatformName parse(String text) {
        return Words.parse(PlatformName.class, text, "platform");
    }

    /** The first that recognises one of the machines; else null. */
    static @Nullable PlatformName detect(List<Machine> machines) {
        return Stream.of(values())
                .filter(name -> !name.ownOf(machines).isEmpty())
                .findFirst()
                .orElse(null);
    }

    List<Machine> ownOf(List<Machine> machines) {
        return machines.stream()
                .filter(machine -> provider != null && provider.recognises(machine))
                .toList();
    }

    String title() {
        return title;
    }

    /** Null for those that have no API to ask. */
    @Nullable
    Provider provider() {
        return provider;
    }
}
