/** Karpenter's NodePools, on any cloud, driven through NodeClaims in the cluster's own API. */
@NullMarked
package dev.replank.provider.karpenter;

import org.jspecify.annotations.NullMarked;
