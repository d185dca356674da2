"""The system under test."""

from dataclasses import dataclass


@dataclass
class House:
    is_inside: bool = False
    is_lit: bool = False
    knocks: int = 0
