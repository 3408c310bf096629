/** Draws a journal as one HTML file. */
@NullMarked
package dev.replank.evidence.report;

import org.jspecify.annotations.NullMarked;
