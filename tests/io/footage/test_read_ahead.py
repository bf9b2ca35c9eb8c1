from itertools import islice

from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.io.footage.read_ahead import read_ahead


@given(length=st.integers(0, 30), taken=st.integers(1, 40), depth=st.integers(1, 5))
def test_items_come_in_order_and_only_a_few_are_made_in_advance(length, taken, depth):
    made = []

    def produce():
        for item in range(length):
            made.append(item)
            yield item

    source = produce()
    items = read_ahead(source, depth)
    assert list(islice(items, taken)) == list(range(min(length, taken)))
    items.close()
    assert len(made) <= taken + depth
    assert next(source, "closed") == "closed"
