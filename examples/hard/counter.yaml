# A counter that must reach 1,000, with an input that undoes the progress.
name: loyalty card
initial: active
variables: {stamps: 0}
transitions:
  - {id: stamp, from: active, action: stamps++}
  - {id: lose_card, from: active, action: stamps = 0}
  - {id: upgrade, from: active, guard: stamps >= 1000, to: gold}
  - {id: lounge, from: gold}
