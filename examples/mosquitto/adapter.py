"""The glue: two MQTT clients. Each test has topics of its own, so nothing is left over from an earlier one."""

import os
import socket
import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from traipse import Adapter, Reply, serve


class Broker(Adapter):
    def __init__(self) -> None:
        self.sensor, self.display = Client(CallbackAPIVersion.VERSION2), Client(CallbackAPIVersion.VERSION2)
        self.inbox: list[MQTTMessage] = []
        self.root = ""

    def reset(self) -> None:
        self.close()
        self.root = f"traipse/{uuid.uuid4()}"
        self.display = Client(CallbackAPIVersion.VERSION2)
        self.display.on_message = lambda client, data, message: self.inbox.append(message)
        connect(self.display)
        self.display.subscribe(f"{self.root}/echo")

    def close(self) -> None:
        if self.display.is_connected():
            self.display.publish(f"{self.root}/sensor/reading", retain=True)
        self.sensor.disconnect()
        self.display.disconnect()

    def apply(self, name: str, args: Mapping[str, Any]) -> Reply:
        """After any input, the reply is what the display has received."""
        super().apply(name, args)
        # The broker keeps messages in order, so when an echo is back, all before it has arrived. A broken connection
        # is noticed in the same round as the first echo at the latest.
        for _ in range(2):
            self.display.publish(f"{self.root}/echo")
            until(self.display, lambda: any(message.topic.endswith("/echo") for message in self.inbox))
            self.inbox = [message for message in self.inbox if not message.topic.endswith("/echo")]
        received, self.inbox = self.inbox, []
        reading = next((int(message.payload) for message in received if message.payload.isdigit()), None)
        return Reply(outputs=[kind(message) for message in received], returns={"reading": reading})

    def connect(self) -> None:
        self.sensor = Client(CallbackAPIVersion.VERSION2)
        self.sensor.will_set(f"{self.root}/sensor/will", "lost")
        connect(self.sensor)

    def disconnect(self) -> None:
        self.sensor.disconnect()

    def crash(self) -> None:
        connection = self.sensor.socket()
        assert isinstance(connection, socket.socket), "the sensor is not connected"
        connection.shutdown(socket.SHUT_RDWR)

    def publish(self, reading: int | None, retain: bool) -> None:
        until(self.sensor, self.sensor.publish(f"{self.root}/sensor/reading", reading, 1, retain).is_published)

    def clear(self) -> None:
        self.publish(None, retain=True)

    def subscribe(self) -> None:
        self.display.subscribe(f"{self.root}/sensor/#")

    def unsubscribe(self) -> None:
        self.display.unsubscribe(f"{self.root}/sensor/#")


def kind(message: MQTTMessage) -> str:
    if message.topic.endswith("/will"):
        return "WILL"
    return "RETAINED" if message.retain else "READING" if message.payload else "CLEARED"


def connect(client: Client) -> None:
    client.connect("127.0.0.1", int(os.environ.get("MQTT_PORT", "1883")))
    connection = client.socket()
    assert isinstance(connection, socket.socket)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    until(client, client.is_connected)


def until(client: Client, is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 5
    while not is_done():
        if client.loop(0.05) or time.monotonic() > deadline:
            raise ConnectionError("the broker did not answer")


if __name__ == "__main__":
    serve(Broker())
