/** Anthos, now Google Distributed Cloud, on bare metal. */
@NullMarked
package dev.replank.platform.anthos;

import org.jspecify.annotations.NullMarked;
