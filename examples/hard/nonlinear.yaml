# Non-linear and modular guards, the last two over data from earlier steps.
name: puzzle box
initial: first
variables: {key: 0}
inputs:
  triangle: {a: 1..1000, b: 1..1000}
  factor: {p: 2..10000, q: 2..10000}
  remainder: {n: 0..1000000}
  choose: {k: 1..100000}
transitions:
  - {id: triangle, from: first, guard: a * a + b * b == 425 * 425, to: second}
  - {id: factor, from: second, guard: p * q == 1022117, to: third}
  - {id: remainder, from: third, guard: n % 97 == 11 && n % 101 == 42 && n > 500000, to: fourth}
  - {id: choose, from: fourth, action: key = k * k, to: fifth}
  - {id: open, from: fifth, guard: key % 10007 == 1234 * 1234 % 10007 && key > 1000000, to: open}
