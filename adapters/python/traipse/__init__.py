"""The glue between a traipse model and a system: subclass `Adapter`, give it a method for each input, and `serve` it."""

from .adapter import Adapter, Reply, Request
from .clock import Clock, FakeClock, RealClock, Timer
from .protocol import serve
from .session import Session

__all__ = ["Adapter", "Clock", "FakeClock", "RealClock", "Reply", "Request", "Session", "Timer", "serve"]
