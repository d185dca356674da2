"""For the tests that `traipse generate orders.yaml -o test_orders.py` writes."""

import pytest
from adapter import Orders


@pytest.fixture
def adapter() -> Orders:
    return Orders()
