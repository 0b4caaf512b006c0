"""The ways to lose a worker. An executor raises these, and `pool` recovers from them."""


class WorkerLostError(Exception):
    """A worker or its node died, so another worker must run its shard."""


class WorkerOutOfMemoryError(WorkerLostError):
    """Ray killed a worker because its node was running out of memory."""
