package dev.replank.plan;

import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Findings as the user is told them: each blocker by itself, accepted or not, and the warnings of one code as one. */
public record FindingGroup(List<Finding> findings) {
    private static final int NAMED = 4;

    static List<FindingGroup> on(List<Finding> findings) {
        Map<Object, List<Finding>> groups = new LinkedHashMap<>();
        for (Finding finding : findings) {
            Object key = finding.severity() == Finding.Severity.WARNING ? causeOf(finding) : finding;
            groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(finding);
        }
        return groups.values().stream().map(List::copyOf).map(FindingGroup::new).toList();
    }

    /** Workloads go unheld, things unchecked, and a platform's insights fail for different reasons, and each reason has its own remedy. */
    private static Object causeOf(Finding warning) {
        return warning.code() == FindingCode.NOT_HELD
                        || warning.code() == FindingCode.NOT_CHECKED
                        || warning.object().kind().equals("Insight")
                ? warning.message()
                : warning.code();
    }

    /** The first finding, with a message that names the next few objects. */
    public Finding summary() {
        Finding first = findings.get(0);
        if (findings.size() == 1) {
            return first;
        }
        List<String> names = findings.stream()
                .skip(1)
                .map(finding -> finding.object().toString())
                .toList();
        return first.adding("Likewise " + Words.some(names, NAMED) + ".");
    }
}
