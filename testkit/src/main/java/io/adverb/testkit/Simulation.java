package io.adverb.testkit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Gives a JUnit test, or each test of a class, a new {@link SimulatedNetwork} as a parameter. The test shares it with its
 * {@code BeforeEach} and {@code AfterEach} methods.
 *
 * {@snippet :
 * @Test
 * @Simulation
 * void nobodyListens(SimulatedNetwork network) {
 *     var address = new InetSocketAddress(network.addHost().address(), 7471);
 *     Device device = network.addHost().openDevice();
 *     assertThrows(RdmaException.class, () -> device.connect(address));
 * }
 * }
 *
 * <p>A test that fails prints its seed. The system property or JUnit configuration parameter {@code adverb.seed} takes it
 * back, and overrides {@link #seed}. A test also fails if it leaves an object open on a device that is still open.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(SimulationExtension.class)
public @interface Simulation {
    /** Returns the seed. If it is negative, as by default, each run of each test draws its own. */
    long seed() default -1;
}
