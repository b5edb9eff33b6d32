"""How many cores this process may use."""

import os


def cores() -> int:
    """Those that this process was given, which on a cluster are few of the machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"))
    return min([allowed or 1, *(int(n) for n in limits if n.isdecimal() and int(n))])
