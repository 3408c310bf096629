/** What the platforms with an API of their own have in common: how one is recognised, asked, and waited for. */
@NullMarked
package dev.replank.platform.cloud;

import org.jspecify.annotations.NullMarked;
