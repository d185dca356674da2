# `launch` needs a long time since `arm` and a short one since `aim`, so the waiting has to come two steps earlier.
name: launch window
initial: idle
clocks: [armed, aimed]
transitions:
  - {id: arm, from: idle, action: armed = 0, takes: 0..50ms, to: armed_up}
  - {id: aim, from: armed_up, action: aimed = 0, takes: 0..50ms, to: aiming}
  - {id: confirm, from: aiming, takes: 0..50ms, to: ready}
  - {id: launch, from: ready, guard: armed >= 60000 && armed <= 60500 && aimed < 1000, to: flying}
  - {id: land, from: flying, to: idle}
