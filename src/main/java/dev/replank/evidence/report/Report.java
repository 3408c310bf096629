package dev.replank.evidence.report;

import dev.replank.evidence.journal.Journal;

/** A journal as one HTML file. */
public final class Report {
    private Report() {}

    public static String of(Journal journal) {
        Html html = new Html();
        journal.entries().forEach(entry -> html.add("p", entry.toString()));
        return html.toString();
    }
}
