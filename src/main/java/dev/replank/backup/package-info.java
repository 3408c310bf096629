/** Backups of a control plane: where their contents come from, the archive's format, and its verification. */
@NullMarked
package dev.replank.backup;

import org.jspecify.annotations.NullMarked;
