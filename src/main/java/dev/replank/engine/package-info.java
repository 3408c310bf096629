/**
 * What to do next: pod moves, node turns and strategies. Everything here is a pure function of the view, the
 * observations and the time. There is no I/O, no thread and no clock, and nothing is kept between calls.
 */
@NullMarked
package dev.replank.engine;

import org.jspecify.annotations.NullMarked;
