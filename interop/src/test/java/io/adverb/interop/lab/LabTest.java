package io.adverb.interop.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.adverb.cli.Child;
import org.junit.jupiter.api.Test;

/** Shows that the harness's own checks can fail. */
@InLab
class LabTest {
    @Test
    void theGuestTalksToItself(Lab lab) {
        Child server = lab.guestServer("rping", "-s", "-a", Family.IPV4.guest());
        lab.guest("rping", "-c", "-V", "-C", "1", "-a", Family.IPV4.guest())
                .finish()
                .assertSuccess();
        server.finish().assertSuccess();
    }

    @Test
    void aCaptureShowsWhatLossLeavesAndFaultsJunk(Lab lab) {
        Capture capture = lab.capture();
        Loss loss = lab.loseOneIn(3);
        String sendJunk = "for i in {1..6}; do echo junk >/dev/udp/%s/4791; done".formatted(Family.IPV4.guest());
        lab.host("bash", "-c", sendJunk).finish();

        assertThat(capture.fields(Capture.FROM_HOST, "frame.number")).hasSize(4);
        assertThatThrownBy(capture::assertWellFormed).hasMessageContaining("Malformed");
        assertThatThrownBy(() -> loss.assertDroppedEachWay(1)).hasMessageContaining("[2L, 0L]");
    }
}
