/** What shows that an upgrade did no harm: probes, the journal of a run, and its report. */
@NullMarked
package dev.replank.evidence;

import org.jspecify.annotations.NullMarked;
