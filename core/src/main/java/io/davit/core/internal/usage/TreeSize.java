package io.davit.core.internal.usage;

/** The blocks and inodes that a directory and all below it take. */
public record TreeSize(long bytes, long inodes) {}
