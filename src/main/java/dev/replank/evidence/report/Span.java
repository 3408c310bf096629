package dev.replank.evidence.report;

import dev.replank.evidence.journal.Entry;

/** The time for which an entry held true. */
record Span<T extends Entry>(Session session, T entry, long to) {
    long from() {
        return entry.at();
    }

    long millis() {
        return Math.max(0, to - from());
    }
}
