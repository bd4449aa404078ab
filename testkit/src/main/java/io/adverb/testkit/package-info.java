/**
 * Tests of RDMA programs on simulated hosts, in virtual time and without sockets. Start with {@link
 * io.adverb.testkit.Simulation}.
 */
package io.adverb.testkit;
