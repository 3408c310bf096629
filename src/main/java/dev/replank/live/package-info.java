/** The world of a real cluster: its watches, its API server and its platform, behind the loop's interface. */
@NullMarked
package dev.replank.live;

import org.jspecify.annotations.NullMarked;
