package io.adverb.spark;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.launcher.JavaModuleOptions;
import org.junit.jupiter.api.Test;

class NativeAccessTest {
    /** The manual tells users that they need no flag. A SparkContext puts these before the executors' own options. */
    @Test
    void sparkEnablesNativeAccessByItself() {
        assertThat(JavaModuleOptions.defaultModuleOptions()).contains("--enable-native-access=ALL-UNNAMED");
    }
}
