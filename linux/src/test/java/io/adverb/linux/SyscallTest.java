package io.adverb.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class SyscallTest {
    @Test
    void returnsTheKernelsResult() {
        assertThat(Syscall.GETPID.call()).isEqualTo(ProcessHandle.current().pid());
    }

    @Test
    void returnsAFailureAsItsNegatedNumber() {
        long result = Syscall.CLOSE.call(-1);

        assertThat(result).isEqualTo(-Errno.EBADF);
        assertThat(Errno.name((int) result)).isEqualTo("EBADF");
        assertThatThrownBy(() -> ErrnoException.check("close", result))
                .hasMessage("close failed (EBADF: Bad file descriptor)");
    }

    @Test
    void pollSeesAnEventUntilItIsCleared() {
        try (EventFd quiet = new EventFd();
                EventFd event = new EventFd()) {
            Poll poll = new Poll();
            for (int i = 0; i < 9; i++) {
                poll.add(quiet.descriptor(), Poll.IN);
            }
            int index = poll.add(event.descriptor(), Poll.IN);
            assertThat(poll.await(1000)).isZero();

            event.signal();
            assertThat(poll.await(Poll.FOREVER)).isOne();
            assertThat(poll.events(index)).isEqualTo(Poll.IN);

            assertThat(event.clear()).isTrue();
            assertThat(poll.await(0)).isZero();
        }
    }

    @Test
    void aClosedEventLeavesTheNextOwnerOfItsNumberAlone() {
        EventFd closed = new EventFd();
        closed.close();
        try (EventFd next = new EventFd()) {
            closed.signal();
            closed.close();

            assertThat(next.clear()).isFalse();
            next.signal();
            assertThat(next.clear()).isTrue();
        }
    }
}
