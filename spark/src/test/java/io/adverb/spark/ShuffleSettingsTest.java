package io.adverb.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.package$;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Option;

class ShuffleSettingsTest {
    static SparkConf conf(String... settings) {
        SparkConf conf = new SparkConf(false);
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            conf.set(parts[0], parts[1]);
        }
        return conf;
    }

    static SecurityManager security(SparkConf conf) {
        return new SecurityManager(conf, Option.empty(), package$.MODULE$.AUTH_SECRET_FILE());
    }

    static ShuffleSettings settings(String... settings) {
        SparkConf conf = conf(settings);
        return ShuffleSettings.of(conf, security(conf));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spark.network.crypto.enabled",
                "spark.authenticate.enableSaslEncryption",
                "spark.ssl.rpc.enabled"
            })
    void refusesToSendInTheClearWhatShouldBeEncrypted(String name) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> settings(name + "=true"))
                .withMessageContainingAll(name, "spark.io.encryption.enabled=true");
        assertThat(settings(name + "=true", "spark.io.encryption.enabled=true")).isNotNull();
    }

    @Test
    void refusesTheExternalShuffleService() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> settings("spark.shuffle.service.enabled=true"))
                .withMessageContaining("spark.shuffle.service.enabled=false");
    }

    @ParameterizedTest
    @ValueSource(strings = {"leaseBudget=lots", "leaseBudget=-1", "leaseBudget=512", "bufferBudget=1k"})
    void namesABadBudget(String setting) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> settings("spark.shuffle.adverb." + setting))
                .withMessageStartingWith("spark.shuffle.adverb." + setting.replace("=", " cannot be "));
    }

    @Test
    void namesAMisspeltSetting() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> settings("spark.shuffle.adverb.leasebudget=1g"))
                .withMessageContainingAll("no setting spark.shuffle.adverb.leasebudget", "leaseBudget");
    }

    @Test
    void waitsAsLongAsSparkWould() {
        assertThat(settings().timeout()).isEqualTo(Duration.ofMinutes(2));
        assertThat(settings("spark.network.timeout=10min").timeout()).isEqualTo(Duration.ofMinutes(10));
    }
}
