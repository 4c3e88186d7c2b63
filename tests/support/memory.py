"""Measuring what some work allocates."""

import tracemalloc


def peak_memory(work):
    """In bytes, and the lower of two runs.

    tracemalloc counts the whole process. Now and then Python grows its table of interned strings, which takes 8 MB
    once PyTorch is imported, and whatever runs at that moment is charged for it.
    """
    peaks = []
    for _ in range(2):
        tracemalloc.start()
        try:
            work()
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return min(peaks)
