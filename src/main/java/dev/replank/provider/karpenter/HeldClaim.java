package dev.replank.provider.karpenter;

import dev.replank.cluster.Ref;
import dev.replank.provider.Backoff;
import dev.replank.provider.HeldMachine;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A NodeClaim that replank made, and has not seen register. */
record HeldClaim(KarpenterApi api, NodeClaim claim) implements HeldMachine {
    static List<HeldMachine> among(KarpenterApi api, List<NodeClaim> claims) {
        return claims.stream()
                .filter(claim -> claim.isHeld() && !claim.isDeleting())
                .<HeldMachine>map(claim -> new HeldClaim(api, claim))
                .toList();
    }

    @Override
    public Ref ref() {
        return claim.ref();
    }

    @Override
    public boolean hasJoined() {
        return claim.isRegistered();
    }

    @Override
    public Optional<String> settle() throws InterruptedException {
        String node = Backoff.until(Duration.ofSeconds(10), ref() + " to be settled", () -> {
            NodeClaim now = api.claim(claim.name())
                    .filter(each -> each.uid().equals(claim.uid()))
                    .orElse(null);
            if (now == null || now.isDeleting()) {
                return Optional.of("");
            }
            if (!now.isRegistered()) {
                api.deleteIfUnchanged(now);
            } else if (now.isHeld()) {
                api.liftHold(now);
            }
            return Optional.of(now.node());
        });
        return Optional.of(node).filter(name -> !name.isEmpty());
    }
}
