"""The system under test. Put your own in its place."""

from collections.abc import Callable

CAPACITY = 10
PRICE = 4
MILLISECONDS_TO_PAY = 15 * 60 * 1000


class Cart:
    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self.items = 0
        self.deadline = 0.0

    def add(self, quantity: int) -> bool:
        if self.items + quantity > CAPACITY:
            return False
        self.items += quantity
        return True

    def checkout(self) -> int:
        self.deadline = self.now() + MILLISECONDS_TO_PAY
        return self.items * PRICE

    def has_expired(self) -> bool:
        return self.now() >= self.deadline

    def pay(self, card: str) -> bool:
        return card == "valid"

    def ship(self) -> None:
        self.items = 0
