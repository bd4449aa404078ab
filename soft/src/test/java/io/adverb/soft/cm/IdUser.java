package io.adverb.soft.cm;

import io.adverb.ConnectionEvent;
import io.adverb.ConnectionParameters;
import io.adverb.PortSpace;
import io.adverb.QueuePair;
import io.adverb.QueuePairAttributes;
import io.adverb.spi.ConnectionIdDriver;
import io.adverb.spi.ConnectionListener;
import io.adverb.spi.ConnectionNotice;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The user of one ID. Like the API, it establishes and disconnects from inside the callbacks. */
final class IdUser implements ConnectionListener {
    final CmNode node;
    final ConnectionIdDriver id;
    final int queuePair;
    final List<ConnectionNotice> notices = new ArrayList<>();
    final List<IdUser> requests = new ArrayList<>();
    Consumer<IdUser> onRequest = _ -> {};
    Consumer<ConnectionNotice> onNotice = _ -> {};
    boolean establishes = true;
    boolean closed;

    IdUser(CmNode node, PortSpace space) {
        this(node, space, null);
    }

    private IdUser(CmNode node, PortSpace space, ConnectionIdDriver request) {
        this.node = node;
        id = request != null ? request : node.manager.createId(space, this);
        queuePair = node.newQueuePairNumber();
        node.programs.add(this);
    }

    IdUser acceptingAll() {
        onRequest = request -> {
            id.requestTaken();
            request.accept();
        };
        return this;
    }

    ConnectionParameters parameters() {
        return ConnectionParameters.defaults().queuePairNumber(queuePair);
    }

    void accept() {
        readyQueuePair();
        id.accept(parameters(), false);
    }

    void close() {
        closed = true;
        node.queuePairs.remove(queuePair);
        id.close();
    }

    List<ConnectionEvent.Type> heard() {
        return notices.stream().map(ConnectionNotice::type).toList();
    }

    ConnectionNotice last() {
        return notices.getLast();
    }

    @Override
    public void onEvent(ConnectionNotice notice) {
        if (closed) {
            throw new AssertionError(notice + " after the close");
        }
        notices.add(notice);
        if (notice.type() == ConnectionEvent.Type.CONNECT_RESPONSE && establishes) {
            readyQueuePair();
            id.establish();
        } else if (notice.type() == ConnectionEvent.Type.DISCONNECTED) {
            node.queuePairs.remove(queuePair);
            id.disconnect();
        }
        onNotice.accept(notice);
    }

    @Override
    public ConnectionListener onRequest(ConnectionIdDriver request, ConnectionNotice notice) {
        IdUser child = new IdUser(node, null, request);
        child.notices.add(notice);
        requests.add(child);
        onRequest.accept(child);
        return child;
    }

    private void readyQueuePair() {
        QueuePairAttributes receiving = id.attributesFor(QueuePair.State.READY_TO_RECEIVE);
        CmNode peer = node.world.nodeAt(receiving.addressVector().destination());
        node.queuePairs.put(queuePair, new CmNode.Pair(peer, receiving.remoteQueuePairNumber()));
    }
}
