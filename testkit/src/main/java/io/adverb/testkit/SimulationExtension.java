package io.adverb.testkit;

import io.adverb.Device;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.platform.commons.support.AnnotationSupport;
import org.opentest4j.TestAbortedException;

/** What stands behind {@link Simulation}. */
final class SimulationExtension implements ParameterResolver, AfterEachCallback {
    private static final String SEED_PARAMETER = "adverb.seed";
    private static final Namespace NAMESPACE = Namespace.create(SimulationExtension.class);

    /** Rides on a test's failure, whose own type and message tools rely on. */
    private static final class Replay extends RuntimeException {
        Replay(String message) {
            super(message, null, false, false);
        }
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == SimulatedNetwork.class;
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (context.getTestMethod().isEmpty()) {
            throw new ParameterResolutionException(
                    "each test has a network of its own: take it in the test, or in a BeforeEach method");
        }
        SimulatedNetwork network = context.getStore(NAMESPACE).get(SimulatedNetwork.class, SimulatedNetwork.class);
        if (network == null) {
            checkPaths();
            network = new SimulatedNetwork(seedFor(context));
            context.getStore(NAMESPACE).put(SimulatedNetwork.class, network);
        }
        return network;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        SimulatedNetwork network = context.getStore(NAMESPACE).remove(SimulatedNetwork.class, SimulatedNetwork.class);
        if (network == null) {
            return;
        }
        Optional<Throwable> earlier = context.getExecutionException();
        earlier.filter(thrown -> !(thrown instanceof TestAbortedException))
                .ifPresent(failure -> tellSeed(failure, network, context));
        try {
            // A test that was cut short had no chance to close its objects.
            network.end(earlier.isEmpty());
        } catch (RuntimeException | AssertionError failure) {
            if (earlier.isEmpty()) {
                tellSeed(failure, network, context);
            }
            throw failure;
        }
    }

    /** Build tools leave a test's dependencies on the class path, from where the modules' inner packages are closed. */
    private static void checkPaths() {
        if (!Device.class.getModule().isExported("io.adverb.spi", SimulationExtension.class.getModule())) {
            throw new ExtensionConfigurationException(
                    "Adverb is on the module path and its test kit is on the class path: put both on one. With Maven, use"
                            + " Surefire 3.6.1 or later, or set its useModulePath to false");
        }
    }

    private static void tellSeed(Throwable failure, SimulatedNetwork network, ExtensionContext context) {
        String advice = "to repeat this run, pass -D" + SEED_PARAMETER + "=" + network.seed();
        failure.addSuppressed(new Replay(advice));
        System.err.println(context.getRequiredTestMethod().getName() + " failed: " + advice);
    }

    private static long seedFor(ExtensionContext context) {
        String typed =
                context.getConfigurationParameter(SEED_PARAMETER).orElse("").strip();
        if (!typed.isEmpty()) {
            try {
                return Long.parseLong(typed);
            } catch (NumberFormatException e) {
                throw new ExtensionConfigurationException(
                        SEED_PARAMETER + " is '" + typed + "': give the whole number that a failed test printed", e);
            }
        }
        for (ExtensionContext outer = context;
                outer != null;
                outer = outer.getParent().orElse(null)) {
            Optional<Simulation> simulation = AnnotationSupport.findAnnotation(outer.getElement(), Simulation.class);
            if (simulation.isPresent() && simulation.get().seed() >= 0) {
                return simulation.get().seed();
            }
        }
        return ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
    }
}
