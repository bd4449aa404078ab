package io.adverb.soft.memory;

/** A protection domain, which is nothing but an identity. */
public final class Domain {}
