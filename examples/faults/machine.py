"""The system of `cash.yaml`. `Machine("slow_pin")` has that one fault; `Machine()` has none."""

from dataclasses import dataclass
from typing import Any, NamedTuple

FAULTS = {
    "wrong output": ["rude_welcome", "silent_timeout", "wrong_notes", "swapped_refusal", "dear_quote"],
    "wrong next state": ["cancel_keeps_card", "finish_stays", "refusal_ends_session", "swallow_keeps_card"],
    "off-by-one guard": ["all_funds_refused", "overdraft", "limit_too_low", "limit_too_high", "fourth_try", "near_pin"],
    "wrong update": ["deposit_doubled", "tries_kept", "retract_loses_money", "limit_forgets", "big_deposit_lost"],
    "too slow": ["slow_pin", "slow_balance", "slow_big_deposit"],
    "early timeout": ["early_card_timeout", "early_session_end", "early_retract"],
    "late timeout": ["late_card_timeout", "loop_extends_session"],
}


class Answer(NamedTuple):
    output: str
    returns: dict[str, Any] | None = None
    took: float = 0


@dataclass
class Machine:
    faults: str = ""
    """Their names, with commas between them."""
    state: str = "idle"
    balance: int = 100
    tries: int = 0
    withdrawn: int = 0
    pending: int = 0
    left: float = float("inf")
    """The milliseconds until the state's timeout."""

    def has(self, fault: str) -> bool:
        return fault in self.faults.split(",")

    def enter(self, state: str) -> None:
        self.state = state
        self.left = {
            "idle": float("inf"),
            "card": 15_000 - 1000 * self.has("early_card_timeout") + 1000 * self.has("late_card_timeout"),
            "menu": 120_000 - 1 * self.has("early_session_end"),
            "dispensing": 30_000 - 500 * self.has("early_retract"),
        }[state]

    def wait(self, milliseconds: float) -> str | None:
        """Lets time pass, and gives what a timeout emits."""
        self.left -= milliseconds
        if self.left > 0:
            return None
        was = self.state
        self.enter("idle")
        if was == "dispensing":
            self.balance += 0 if self.has("retract_loses_money") else self.pending
            return "retracted"
        return None if was == "card" and self.has("silent_timeout") else "eject"

    def press(self, name: str, number: int = 0) -> Answer:
        """Applies an input. Its response time counts towards the session."""
        session = self.left if self.state == "menu" and not self.has("loop_extends_session") else None
        answer = self.respond(name, number)
        if answer.output != "ignored":
            self.enter(self.state)
            if self.state == "menu" and session is not None:
                self.left = session - answer.took
        return answer

    def respond(self, name: str, number: int) -> Answer:
        match self.state, name:
            case "idle", "insert":
                self.state = "card"
                return Answer("enter pin", took=20)
            case "card", "pin":
                return self.check_pin(number)
            case ("card", "cancel") | ("menu", "finish"):
                stays = self.has("cancel_keeps_card" if name == "cancel" else "finish_stays")
                self.state = self.state if stays else "idle"
                return Answer("eject")
            case "menu", "balance":
                return Answer("shown", {"balance": self.balance}, 51 if self.has("slow_balance") else 0)
            case "menu", "deposit":
                lost = self.has("big_deposit_lost") and number == 4999
                self.balance += 0 if lost else number * (2 if self.has("deposit_doubled") else 1)
                return Answer("accepted", took=number / 5 if self.has("slow_big_deposit") else 0)
            case "menu", "quote":
                # The fee peaks at one amount in a million, far from any number in the model.
                peak = 50.00001 if self.has("dear_quote") else 50
                return Answer("quoted", {"fee": peak - abs(number - 637_219) / 20_000})
            case "menu", "withdraw":
                return self.withdraw(number)
            case "dispensing", "take":
                self.withdrawn = self.pending + (0 if self.has("limit_forgets") else self.withdrawn)
                self.state = "menu"
                return Answer("thanks")
        return Answer("ignored")

    def check_pin(self, code: int) -> Answer:
        if code == 4711 or (code == 4712 and self.has("near_pin")):
            self.state, self.tries = "menu", self.tries if self.has("tries_kept") else 0
            return Answer("what" if self.has("rude_welcome") else "welcome", took=301 if self.has("slow_pin") else 80)
        self.tries += 1
        if self.tries < 3 + self.has("fourth_try"):
            return Answer("again", {"left": 3 - self.tries})
        self.state, self.tries = "card" if self.has("swallow_keeps_card") else "idle", 0
        return Answer("swallowed")

    def withdraw(self, amount: int) -> Answer:
        if amount > self.balance - self.has("all_funds_refused") + self.has("overdraft"):
            self.state = "idle" if self.has("refusal_ends_session") else "menu"
            return Answer("no funds")
        if self.withdrawn + amount > 500 - self.has("limit_too_low") + self.has("limit_too_high"):
            return Answer("no funds" if self.has("swapped_refusal") else "over limit")
        self.state, self.balance, self.pending = "dispensing", self.balance - amount, amount
        return Answer("notes", {"notes": min(amount, 50) if self.has("wrong_notes") else amount}, 250)
