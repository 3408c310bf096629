package dev.replank.evidence.report;

import dev.replank.evidence.journal.Entry;
import java.util.ArrayList;
import java.util.List;

/**
 * How the upgrade stands, and what it cost.
 *
 * @param tone the style: good, mixed or bad
 */
record Verdict(String word, String tone, String sentence) {
    static Verdict on(Story story) {
        List<String> harms = new ArrayList<>();
        if (story.failedRequests() > 0) {
            harms.add(Figures.count(story.failedRequests(), "request") + " failed.");
        }
        if (story.darkWorkloads() > 0) {
            harms.add(Figures.count(story.darkWorkloads(), "workload") + " had no ready pod for a time.");
        }
        if (story.shortWorkloads() > 0) {
            harms.add(Figures.count(story.shortWorkloads(), "workload") + " fell below budget.");
        }
        if (!story.forced().isEmpty()) {
            harms.add("replank deleted " + Figures.count(story.forced().size(), "pod") + " by force.");
        }
        String tone = harms.isEmpty() ? "good" : "mixed";
        String cost = !harms.isEmpty()
                ? String.join(" ", harms)
                : story.workloads().isEmpty()
                        ? "No workload had to move."
                        : "No workload went down or fell below its budget"
                                + (story.all(Entry.Probed.class).isEmpty() ? "." : ", and no request failed.");
        if (story.isRehearsal()) {
            return onRehearsal(story, tone, cost);
        }
        if (story.sessions().size() > 1) {
            cost += " Nothing was measured between its " + story.sessions().size() + " runs.";
        }
        Entry.End end = story.last().end();
        if (end == null) {
            return new Verdict(
                    "Unfinished",
                    "bad",
                    "The journal stops at " + Figures.day(story.last().to())
                            + " UTC: replank was killed, or is still at work. See "
                            + story.last().invocation().replank("status") + ". "
                            + String.join(" ", harms));
        }
        if (end.cause().isEmpty()) {
            return story.phase().equals("rolled-back")
                    ? new Verdict("Rolled back", "mixed", cost)
                    : new Verdict("Complete", tone, cost);
        }
        if (end.cause().equals("pause") && end.released().isEmpty()) {
            return new Verdict(story.phase().equals("waiting") ? "Waiting for you" : "Paused", "mixed", cost);
        }
        return new Verdict(
                "Halted", "bad", "Cause: " + end.reason().replaceAll("\\.$", "") + ". " + String.join(" ", harms));
    }

    private static Verdict onRehearsal(Story story, String tone, String cost) {
        long blockers = story.all(Entry.Found.class).stream()
                .filter(found -> found.planned() && found.severity().equals("blocker"))
                .count();
        if (blockers > 0) {
            return new Verdict(
                    "Blocked",
                    "bad",
                    "The plan has " + Figures.count(blockers, "blocker") + ". "
                            + (story.turns().isEmpty()
                                    ? "No node's turn was rehearsed."
                                    : "The rehearsal went on past what it could, so the charts show more than a real run would do."));
        }
        return story.phase().equals("up-to-date")
                ? new Verdict("Up to date", "good", "There is nothing to do.")
                : new Verdict("Ready", tone, cost);
    }
}
