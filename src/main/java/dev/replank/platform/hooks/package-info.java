/**
 * The platform that is a folder of the user's own executables.
 */
@NullMarked
package dev.replank.platform.hooks;

import org.jspecify.annotations.NullMarked;
