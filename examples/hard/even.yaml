# The counter has no limit, and is always even: `odd` can never fire.
name: even counter
initial: counting
variables: {count: 0}
transitions:
  - {id: up, from: counting, action: count += 2}
  - {id: down, from: counting, action: count -= 2}
  - {id: even, from: counting, guard: count == 778}
  - {id: odd, from: counting, guard: count == 777}
