# One key in Redis, as a counter, as text and with an expiry. Waits pass on the real clock.
name: redis key
initial: missing
variables: {count: 0}
clocks: [age]
inputs:
  incrby: {by: -1000..1000}
transitions:
  - {id: get_missing, from: missing, input: get, output: nil}
  - {id: ttl_missing, from: missing, input: pttl, returns: {value: -2}}
  - {id: expire_missing, from: missing, input: pexpire, args: {ms: 800}, returns: {value: 0}}
  - {id: first_count, from: missing, input: incrby, action: count = by, returns: {value: count}, to: counter}

  - {id: count, from: [counter, expiring], input: incrby, action: count += by, returns: {value: count}}
  - {id: read, from: [counter, expiring], input: get, output: ok, returns: {value: "'' + count"}}
  - {id: ttl_none, from: [counter, text], input: pttl, returns: {value: -1}}
  - {id: expire, from: counter, input: pexpire, args: {ms: 800}, action: age = 0, returns: {value: 1}, to: expiring}

  # Counting keeps the expiry, so the timeout is `at` a clock and not `after` the last step.
  - {id: ttl_left, from: expiring, input: pttl, guard: age > 200, expect: Math.abs(got.value - (800 - age)) <= 5}
  - {id: persist, from: expiring, returns: {value: 1}, to: counter}
  - {id: expired, from: expiring, at: age >= 800ms, output: gone, to: missing}

  - {id: set, from: [missing, expiring], args: {text: "'words'"}, output: ok, to: text}
  - {id: count_text, from: text, input: incrby, output: error}
  - {id: delete, from: [counter, text], returns: {value: 1}, to: missing}
