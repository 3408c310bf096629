package dev.replank.cli.render;

import dev.replank.cluster.cache.View;
import dev.replank.plan.Plan;
import dev.replank.rules.FindingCode;
import dev.replank.text.PlainText;
import dev.replank.text.Words;
import dev.replank.upgrade.SavedPlan;
import java.io.PrintWriter;
import java.util.List;

/** Holds a run to its saved plan, and says where the two differ. */
public record SavedPlanPrinter(PrintWriter out, PrintWriter err, SavedPlan saved, String checksum) {
    private static final int NAMED = 3;

    /** Refuses a plan that was not ready. It needs no cluster. */
    public boolean refusesAsBlocked() {
        return saved.verdict() == Plan.Verdict.BLOCKED
                && refuse(
                        "the saved plan was not ready: " + Words.some(saved.refusals(), NAMED) + ".",
                        List.of(),
                        "Put that right, and plan again.");
    }

    public boolean refusesCluster(View view, String context) {
        String difference = saved.differenceFrom(view);
        return difference != null
                && refuse(
                        "the saved plan is for another cluster than context " + context + ".",
                        List.of(difference),
                        "Check --context, or plan again.");
    }

    /** Prints the fresh plan, which offers no {@code --accept}, and refuses it if it goes beyond the saved one. */
    public boolean refuses(Plan fresh) {
        out.println("Saved plan: " + checksum + ", as of " + saved.madeAt() + ".");
        // Harm that has gone since leaves its acceptance unused.
        new PlanText(out, code -> false).print(fresh.without(FindingCode.UNUSED_ACCEPT));
        List<String> news = saved.newIn(fresh);
        return !news.isEmpty()
                && refuse(
                        "the saved plan does not cover what would happen now.",
                        news.stream().map(each -> "New: " + each).toList(),
                        "Put that right, or plan again and have the new plan approved.");
    }

    private boolean refuse(String cause, List<String> details, String fix) {
        err.println(PlainText.line("Blocked: " + cause));
        details.forEach(detail -> err.println("  " + PlainText.line(detail)));
        err.println("  Nothing was changed. " + fix);
        return true;
    }
}
