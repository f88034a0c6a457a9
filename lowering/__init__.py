"""From ops to StableHLO: the builder, primitives, legalizations and the emitter."""
