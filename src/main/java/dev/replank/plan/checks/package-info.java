/** What a rehearsal cannot show, one small class each. They look only at what the request would touch. */
@NullMarked
package dev.replank.plan.checks;

import org.jspecify.annotations.NullMarked;
