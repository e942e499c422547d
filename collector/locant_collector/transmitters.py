"""Who is heard, for `listen`. It stays on this machine."""

from collections.abc import Iterator

from locant_collector.radiotap import BEACON, LEAKED_BEACON, PEER_RESPONSE, Frame, FrameReader

MAX_TRANSMITTERS = 500_000


class TransmitterStats(FrameReader):
    """Counts every transmitter's frames."""

    def __init__(self) -> None:
        super().__init__()
        self._sums: dict[bytes, list[int]] = {}  # Total dBm, frames, whether an access point.

    def add(self, frame: Frame) -> None:
        sender, dbm, _, kind = frame
        if sender not in self._sums and len(self._sums) >= MAX_TRANSMITTERS:
            self.dropped_frames += 1
            return
        sums = self._sums.setdefault(sender, [0, 0, 0])
        sums[0] += dbm
        sums[1] += 1
        sums[2] |= kind in (BEACON, LEAKED_BEACON, PEER_RESPONSE)

    def __len__(self) -> int:
        return len(self._sums)

    def csv(self) -> Iterator[str]:
        yield "mac,frames,mean_dbm,is_ap"
        for mac, (total, frames, is_ap) in sorted(self._sums.items()):
            yield f"{mac.hex(':')},{frames},{total / frames:.2f},{is_ap}"

    def table(self) -> Iterator[str]:
        """The strongest first: a phone held beside the adapter comes out on top."""
        yield f"{'mac':17}  {'frames':>8}  {'mean_dbm':>8}  is_ap"
        rows = sorted(self._sums.items(), key=lambda row: -row[1][0] / row[1][1])
        for mac, (total, frames, is_ap) in rows:
            yield f"{mac.hex(':')}  {frames:8}  {total / frames:8.1f}  {'yes' if is_ap else 'no'}"
