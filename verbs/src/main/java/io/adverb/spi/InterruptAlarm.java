package io.adverb.spi;

import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Set;

/** Lets {@link Thread#interrupt} end a native blocking call, by running an alarm on the interrupting thread. */
public final class InterruptAlarm {
    private final Hook hook;

    public InterruptAlarm(Runnable alarm) {
        hook = new Hook(alarm);
    }

    /** Watches the calling thread until {@link #end}. The alarm runs at once if it is already interrupted. */
    public void begin() {
        hook.watch();
    }

    public void end() {
        hook.stopWatching();
    }

    /** The JDK offers its interrupt hook only to channels and selectors, so this poses as a selector of nothing. */
    private static final class Hook extends AbstractSelector {
        private final Runnable alarm;

        Hook(Runnable alarm) {
            super(SelectorProvider.provider());
            this.alarm = alarm;
        }

        void watch() {
            begin();
        }

        void stopWatching() {
            end();
        }

        @Override
        public Selector wakeup() {
            alarm.run();
            return this;
        }

        @Override
        protected void implCloseSelector() {}

        @Override
        protected SelectionKey register(AbstractSelectableChannel channel, int operations, Object attachment) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Set<SelectionKey> keys() {
            return Set.of();
        }

        @Override
        public Set<SelectionKey> selectedKeys() {
            return Set.of();
        }

        @Override
        public int selectNow() {
            return 0;
        }

        @Override
        public int select(long timeoutMillis) {
            return 0;
        }

        @Override
        public int select() {
            return 0;
        }
    }
}
