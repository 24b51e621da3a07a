"""Since when a request has been arriving without interruption. Times are seconds of a monotonic clock."""

from typing import NamedTuple

MIN_BYTES_PER_SECOND = 8_000
INITIAL_CREDIT_SECONDS = 3
MAX_CREDIT_SECONDS = 15  # the longest stall that does not interrupt a transfer
MAX_TRANSFER_SECONDS = 3600  # 100 MB at 30 kB/s takes 58 minutes


class Arrival(NamedTuple):
    started_at: float
    last_byte_at: float
    credit_seconds: float


def record_chunk(arrival: Arrival | None, *, byte_count: int, now: float) -> Arrival:
    """Update a token bucket that time drains and bytes refill. If it was empty before `now`, the transfer restarts.

    Bytes never pay for an earlier stall, so a request that is held open starts when its content does.
    """
    if arrival and (remaining := arrival.credit_seconds - (now - arrival.last_byte_at)) >= 0:
        started_at = max(arrival.started_at, now - MAX_TRANSFER_SECONDS)
    else:
        started_at, remaining = now, INITIAL_CREDIT_SECONDS
    return Arrival(started_at, now, min(remaining + byte_count / MIN_BYTES_PER_SECOND, MAX_CREDIT_SECONDS))


def get_credited_start(arrival: Arrival, *, file_bytes: int) -> float:
    """Limit the credit to what the submitted files can take, so that padding which the view ignores earns none."""
    return max(arrival.started_at, arrival.last_byte_at - MAX_CREDIT_SECONDS - file_bytes / MIN_BYTES_PER_SECOND)
