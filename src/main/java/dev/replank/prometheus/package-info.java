/** Asks Prometheus about the gates on metrics. Its URL and credentials never leave this package. */
@NullMarked
package dev.replank.prometheus;

import org.jspecify.annotations.NullMarked;
