package dev.replank.model;

import java.util.List;

/** The flags that each strategy cannot honour. */
final class StrategyFlags {
    private StrategyFlags() {}

    static void check(Request request) {
        if (!request.isBlueGreen() && !request.green().equals(Green.DEFAULT)) {
            throw new BadInput("--green and its like, --batch, --by-zone and the soaks are for --strategy blue-green.");
        }
        if (!request.goesByTurns() && !request.scope().selector().equals(Selector.EVERYTHING)) {
            throw new BadInput("--strategy " + request.pace().strategy()
                    + " replaces whole pools. Name them with --pool, and give no -l.");
        }
        if (request.isBlueGreen()) {
            checkBlueGreen(request);
        } else if (request.pace().strategy() == Strategy.PLATFORM) {
            checkPlatform(request);
        }
    }

    private static void checkBlueGreen(Request request) {
        Green green = request.green();
        List<String> pools = request.scope().pools();
        if (pools.size() != 1 && !green.pool().isEmpty()) {
            throw new BadInput("--green names the successor of one pool. Name that one with --pool.");
        }
        if (pools.contains(green.pool())) {
            throw new BadInput("--green names the blue pool, " + green.pool() + ". Give green a name of its own.");
        }
        if (!hasUsualPace(request) || green.batch().value() == 0) {
            throw new BadInput(
                    "--strategy blue-green takes its pace from --batch, which must be more than 0, and not from --max-surge or --max-unavailable.");
        }
        if (request.caution().onTimeout() == Request.OnTimeout.SKIP) {
            throw new BadInput("--strategy blue-green must empty every node, so --on-timeout cannot be skip.");
        }
    }

    private static void checkPlatform(Request request) {
        Request.Caution asked = request.caution();
        Request.Caution usual = Request.Caution.DEFAULT;
        refuseUnless(hasUsualPace(request), "--max-surge or --max-unavailable");
        refuseUnless(!request.target().replaceAll(), "--replace-all");
        refuseUnless(asked.onTimeout() == usual.onTimeout(), "--on-timeout");
        refuseUnless(asked.jobWait().equals(usual.jobWait()), "--job-wait");
        refuseUnless(asked.lbWait().equals(usual.lbWait()), "--lb-wait");
        refuseUnless(asked.canary().equals(usual.canary()), "--canary");
    }

    private static void refuseUnless(boolean honoured, String flag) {
        if (!honoured) {
            throw new BadInput("--strategy platform leaves the nodes to the platform's own update, which cannot honour "
                    + flag + ". Leave that out, or use another strategy.");
        }
    }

    private static boolean hasUsualPace(Request request) {
        return request.pace().equals(Request.Pace.of(request.pace().strategy(), null, null));
    }
}
