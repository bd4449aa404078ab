package io.adverb;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ConnectionOptionsTest {
    private final ConnectionOptions withData = ConnectionOptions.defaults().privateData(new byte[] {7});

    @Test
    void privateDataSurvivesParametersThatHaveNone() {
        ConnectionParameters sent =
                withData.parameters(ConnectionParameters.defaults().retries(2)).parameters;

        assertThat(sent.privateData()).containsExactly(7);
        assertThat(sent.retries()).isEqualTo(2);
    }

    @Test
    void privateDataCanBeReplacedAndCleared() {
        ConnectionParameters other = ConnectionParameters.defaults().privateData(new byte[] {8});

        assertThat(withData.parameters(other).parameters.privateData()).containsExactly(8);
        assertThat(withData.privateData(new byte[0]).parameters.privateData()).isEmpty();
    }
}
