/** Google Kubernetes Engine. */
@NullMarked
package dev.replank.platform.gke;

import org.jspecify.annotations.NullMarked;
