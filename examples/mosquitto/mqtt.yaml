# Two MQTT clients. A sensor publishes readings and has a will; the outputs are what a display receives.
name: mqtt
initial: offline
variables: {subscribed: false, retained: 0}
inputs:
  publish: {reading: 1..99, retain: bool}
transitions:
  - {id: connect, from: offline, outputs: {}, to: online}
  - {id: disconnect, from: online, guard: subscribed, outputs: {}, to: offline}
  - {id: crash_heard, from: online, input: crash, guard: subscribed, outputs: {WILL: true}, to: offline}
  - {id: crash_unheard, from: online, input: crash, guard: "!subscribed", outputs: {}, to: offline}

  - id: publish_heard
    from: online
    input: publish
    guard: subscribed
    action: if (retain) retained = reading
    outputs: {READING: true}
    returns: {reading: reading}
  - id: publish_unheard
    from: online
    input: publish
    guard: "!subscribed"
    action: if (retain) retained = reading
    outputs: {}
  - {id: clear, from: online, guard: retained > 0, action: retained = 0, outputs: {CLEARED: subscribed}}

  - {id: subscribe, from: "*", guard: "!subscribed && retained == 0", action: subscribed = true, outputs: {}}
  - id: catch_up
    from: "*"
    input: subscribe
    guard: "!subscribed && retained > 0"
    action: subscribed = true
    outputs: {RETAINED: true}
    returns: {reading: retained}
  - {id: unsubscribe, from: "*", guard: subscribed, action: subscribed = false, outputs: {}}
