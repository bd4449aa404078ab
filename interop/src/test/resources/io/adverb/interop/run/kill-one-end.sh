# kill-one-end.sh FIRST LAST: for each round, starts rping at both ends, kills one in mid-transfer, and waits until the
# other has heard of it.
set -eu

await() { until grep -qs "$1" "$2"; do sleep 0.01; done; }

for round in $(seq "$1" "$2"); do
    rm -f server.log client.log
    options=(-a 127.0.0.1 -p $((30000 + round)) -S 60000)
    stdbuf -oL rping -s -d "${options[@]}" >server.log 2>&1 &
    server=$!
    await rdma_listen server.log
    until grep -q 'server received sink adv' server.log; do
        if ! kill -0 "${client:-}" 2>/dev/null; then
            rping -c "${options[@]}" >client.log 2>&1 &
            client=$!
        fi
        sleep 0.01
    done
    if ((round % 2)); then
        kill -KILL "$client" && await 'DISCONNECT EVENT' server.log
    else
        kill -KILL "$server" && await 'DISCONNECT EVENT' client.log
    fi
    kill -KILL "$client" "$server" 2>/dev/null || true
    wait 2>/dev/null
done
