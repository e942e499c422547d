from locant_collector.outbox import IN_FLIGHT, MAX_BYTES, MAX_WINDOWS, Outbox
from locant_common.messages import Window, decode, encode
from tests.collector.frames import stranger


class Wire:
    def __init__(self, outbox):
        self.outbox, self.sent, self.acknowledged = outbox, [], 0

    def _publish(self, payload):
        self.sent.append(decode(payload, Window))
        number = len(self.sent)
        return lambda: number <= self.acknowledged

    def flush(self, now_s):
        while self.outbox.send_next(self._publish, now_s):
            pass

    def drain(self, now_s):
        while self.outbox:
            self.acknowledged = len(self.sent)
            self.flush(now_s)
        return [window.seq for window in self.sent]


def backlog(windows, rss_dbm=None, keep_order=False):
    outbox = Outbox(keep_order)
    for seq in range(windows):
        outbox.put(Window(seq=seq, rss_dbm=rss_dbm or {}), seq)
    outbox.reconnected(windows)
    return Wire(outbox)


def test_an_outage_drops_the_oldest_and_the_rest_go_in_order_with_true_ages():
    wire = backlog(MAX_WINDOWS + 50)
    assert wire.drain(MAX_WINDOWS + 50) == list(range(50, MAX_WINDOWS + 50))
    assert wire.outbox.dropped == 50
    assert all(window.clock_s - window.age_s == window.seq for window in wire.sent)


def test_large_windows_are_bounded_by_bytes():
    rss_dbm = {stranger(n): -60.5 for n in range(1000)}
    wire = backlog(300, rss_dbm)
    assert wire.drain(300)[-1] == 299
    assert MAX_BYTES / 2 < sum(len(encode(window)) for window in wire.sent) <= MAX_BYTES


def test_what_was_not_acknowledged_goes_again_and_is_older_by_then():
    wire = backlog(3)
    wire.flush(3)
    wire.acknowledged = 1
    wire.outbox.reconnected(10)
    assert wire.drain(10) == [0, 1, 2, 1, 2]
    assert [window.age_s for window in wire.sent[3:]] == [9, 8]


def test_the_current_window_overtakes_a_slow_backlog_except_in_a_replay():
    for keep_order, expected_seq in ((False, 499), (True, IN_FLIGHT)):
        wire = backlog(500, keep_order=keep_order)
        wire.flush(500)
        assert len(wire.sent) == IN_FLIGHT
        wire.acknowledged = 1
        wire.flush(500.6)
        assert wire.sent[-1].seq == expected_seq
        assert sorted(wire.drain(501)) == list(range(500))
