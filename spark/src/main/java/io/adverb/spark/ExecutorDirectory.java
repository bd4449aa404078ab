package io.adverb.spark;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.storage.BlockManagerMessages;
import org.apache.spark.util.RpcUtils;
import scala.PartialFunction;
import scala.Tuple2;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Where each executor listens, kept by the driver and reached by Spark's RPC. The messages are of the JDK's and Scala's
 * classes, since the RPC threads cannot load those of a jar that came by {@code --jars}.
 */
final class ExecutorDirectory {
    private static final String ENDPOINT = "AdverbShuffleDirectory";
    private static final String ASK_APPLICATION = "application";

    private final RpcEndpointRef directory;
    private final RpcEndpointRef blockManagerMaster;

    ExecutorDirectory(SparkEnv env) {
        directory = RpcUtils.makeDriverRef(ENDPOINT, env.conf(), env.rpcEnv());
        blockManagerMaster = env.blockManager().master().driverEndpoint();
    }

    /** Starts the driver's end, which stops with the RPC environment. */
    static void serve(RpcEnv rpcEnv) {
        rpcEnv.setupEndpoint(ENDPOINT, new DriverEnd(rpcEnv));
    }

    /** Returns a random name, which only those who may talk to the driver can learn. */
    String applicationToken() {
        return ask(directory, ASK_APPLICATION, String.class);
    }

    void register(String executorId, InetSocketAddress address) {
        ask(directory, new Tuple2<>(executorId, address), Boolean.class);
    }

    /** Has the driver log why an executor cannot start. Spark itself gives the driver no message. */
    void reportFailure(String executorId, String why) {
        ask(directory, new Tuple2<>(executorId, why), Boolean.class);
    }

    InetSocketAddress find(String executorId) throws IOException {
        if (ask(directory, new Tuple2<>(executorId, false), Object.class) instanceof InetSocketAddress address) {
            return address;
        }
        throw new IOException("executor " + executorId + " has not told the driver where it listens");
    }

    boolean isAlive(String executorId) {
        return ask(blockManagerMaster, new BlockManagerMessages.IsExecutorAlive(executorId), Boolean.class);
    }

    private static <T> T ask(RpcEndpointRef endpoint, Object message, Class<T> type) {
        return type.cast(endpoint.askSync(message, ClassTag.Any()));
    }

    private static final class DriverEnd implements RpcEndpoint {
        private final RpcEnv rpcEnv;
        private final String token = UUID.randomUUID().toString();
        private final Map<String, Object> addresses = new ConcurrentHashMap<>();

        DriverEnd(RpcEnv rpcEnv) {
            this.rpcEnv = rpcEnv;
        }

        @Override
        public RpcEnv rpcEnv() {
            return rpcEnv;
        }

        @Override
        public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext context) {
            return new AbstractPartialFunction<>() {
                @Override
                public boolean isDefinedAt(Object message) {
                    return true;
                }

                @Override
                public BoxedUnit apply(Object message) {
                    context.reply(answer(message));
                    return BoxedUnit.UNIT;
                }
            };
        }

        /** An executor's ID with an address registers it, with a text reports its failure, and otherwise looks it up. */
        private Object answer(Object message) {
            if (!(message instanceof Tuple2<?, ?> pair && pair._1() instanceof String executorId)) {
                return token;
            }
            if (pair._2() instanceof InetSocketAddress address) {
                addresses.put(executorId, address);
                return true;
            }
            if (pair._2() instanceof String why) {
                ShuffleTransport.LOG.error("Adverb's shuffle cannot start on executor {}: {}", executorId, why);
                return true;
            }
            return addresses.getOrDefault(executorId, false);
        }
    }
}
