/** The link between processes on one host: a ring in shared memory for each direction, over the UDP link. */
package io.adverb.soft.link.shm;
