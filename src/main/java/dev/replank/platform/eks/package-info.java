/** Amazon EKS and its managed node groups. */
@NullMarked
package dev.replank.platform.eks;

import org.jspecify.annotations.NullMarked;
