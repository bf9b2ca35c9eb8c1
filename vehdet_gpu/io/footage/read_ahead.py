"""Overlap producing items with consuming them."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def read_ahead(items: Generator[T, None, None], depth: int = 4) -> Generator[T, None, None]:
    """The same items, none of them None, made in another thread at most `depth` ahead of the consumer.

    An error arrives in its turn. Closing or dropping the result ends the thread and closes `items`.
    """
    worker = ThreadPoolExecutor(1, thread_name_prefix="read-ahead")
    try:
        pending = deque(worker.submit(next, items, None) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(worker.submit(next, items, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
        items.close()
