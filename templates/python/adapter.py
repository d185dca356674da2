"""The glue between model.yaml and the system: a method for each input, which tells what the system did."""

from cart import Cart

from traipse import Adapter, FakeClock, Reply, serve


class CartAdapter(Adapter):
    def reset(self) -> None:
        self.clock = FakeClock()  # Waits pass at once. Without this line they pass in real time.
        self.cart = Cart(self.clock.now)

    def add(self, quantity: int) -> Reply:
        return Reply("added" if self.cart.add(quantity) else "full", {"items": self.cart.items})

    def checkout(self) -> Reply:
        return Reply("bill", {"total": self.cart.checkout()})

    def pay(self, card: str) -> str:
        return "paid" if self.cart.pay(card) else "declined"

    def ship(self) -> str:
        self.cart.ship()
        return "sent"

    def after(self) -> str | None:
        """What the system did by itself while the test waited."""
        return "expired" if self.cart.has_expired() else None


if __name__ == "__main__":
    serve(CartAdapter())
