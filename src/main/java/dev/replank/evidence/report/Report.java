package dev.replank.evidence.report;

import dev.replank.evidence.journal.Entry;
import dev.replank.evidence.journal.Journal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** A journal as one HTML file, which runs no script and fetches nothing. */
public final class Report {
    private static final String POLICY =
            "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

    private Report() {}

    /** The journal must {@linkplain Journal#hasRun have a run}. */
    public static String of(Journal journal) {
        Story story = Story.of(journal.entries());
        Verdict verdict = Verdict.on(story);
        Entry.Run run = story.sessions().get(0).run();
        String title = story.isRehearsal() ? "Rehearsal" : run.upgrade();
        Html html = new Html()
                .open("!DOCTYPE html")
                .open("html", "lang", "en")
                .open("head")
                .open("meta", "charset", "utf-8")
                .open("meta", "http-equiv", "Content-Security-Policy", "content", POLICY)
                .open("meta", "name", "viewport", "content", "width=device-width, initial-scale=1")
                .open("link", "rel", "icon", "href", "data:,")
                .add("title", title + ": " + verdict.word())
                .add("style", stylesheet())
                .close("head")
                .open("body")
                .open("main");
        html.open("header")
                .add("p", "replank report", "class", "brand")
                .add("h1", title)
                .add(
                        "p",
                        (run.context().isEmpty() ? "" : run.context() + " · ") + run.goal() + " · "
                                + Figures.day(run.at()) + " UTC",
                        "class",
                        "note")
                .close("header");
        if (story.isRehearsal()) {
            html.add(
                    "p",
                    "This is a rehearsal on a model of the cluster. Nothing was changed or measured."
                            + story.all(Entry.Foreseen.class).stream()
                                    .map(plan -> " It assumes that " + plan.assumptions() + ".")
                                    .findFirst()
                                    .orElse(""),
                    "class",
                    "rehearsal");
        }
        html.open("section", "id", "verdict", "class", verdict.tone())
                .add("h2", verdict.word())
                .add("p", verdict.sentence());
        Entry.End end = story.last().end();
        if (end != null) {
            end.underWay().forEach(line -> html.add("p", line, "class", "under-way"));
        }
        figures(html, story);
        html.close("section");
        Axis axis = new Axis(story);
        NodeChart.draw(html, story, axis);
        ProbeChart.draw(html, story, axis);
        WorkloadChart.draw(html, story, axis);
        Tables tables = new Tables(html, story);
        html.open("div", "class", "pair");
        tables.comparison();
        tables.time();
        html.close("div");
        tables.findings();
        tables.forced();
        tables.runs();
        if (journal.unreadable() > 0) {
            html.add(
                    "p",
                    "Left out: " + Figures.count(journal.unreadable(), "line")
                            + " of the journal that could not be read. A crash can cut one.",
                    "class",
                    "note");
        }
        return html.close("main").close("body").close("html") + "\n";
    }

    private static void figures(Html html, Story story) {
        long sent = story.all(Entry.Probed.class).stream()
                .mapToLong(Entry.Probed::sent)
                .sum();
        html.open("dl");
        figure(html, story.isRehearsal() ? "estimated time" : "at work", Figures.time(story.millis()), false);
        figure(html, story.nodesDone() == 1 ? "node done" : "nodes done", Figures.amount(story.nodesDone()), false);
        int moves = story.all(Entry.Moved.class).size();
        figure(html, moves == 1 ? "pod move" : "pod moves", Figures.amount(moves), false);
        figure(
                html,
                "of " + Figures.count(story.workloads().size(), "workload") + " down",
                Figures.amount(story.darkWorkloads()),
                story.darkWorkloads() > 0);
        if (story.isRehearsal()) {
            figure(
                    html,
                    story.extraNodes() == 1 ? "extra node at most" : "extra nodes at most",
                    Figures.amount(story.extraNodes()),
                    false);
        } else if (sent == 0) {
            figure(html, "no probe measured requests", "–", false);
        } else {
            figure(
                    html,
                    "of " + Figures.count(sent, "request") + " failed",
                    Figures.amount(story.failedRequests()),
                    story.failedRequests() > 0);
        }
        html.close("dl");
    }

    private static void figure(Html html, String meaning, String value, boolean alarming) {
        html.open("div")
                .add("dt", value, "class", alarming ? "alarm" : "")
                .add("dd", meaning)
                .close("div");
    }

    /** It is written as text, so it may hold nothing that would be escaped. */
    private static String stylesheet() {
        try (InputStream file = Objects.requireNonNull(Report.class.getResourceAsStream("report.css"))) {
            return new String(file.readAllBytes(), StandardCharsets.UTF_8).replace('\n', ' ');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
