package dev.replank.provider.karpenter;

import dev.replank.provider.ProviderSession;

/** A cluster whose machines are Karpenter's NodeClaims. */
final class KarpenterSession implements ProviderSession {}
