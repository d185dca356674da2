# yaml-language-server: $schema=model.schema.json
# What the cart should do. `traipse check model.yaml` looks for mistakes in it.
name: cart
initial: shopping
variables: {items: 0}
clocks: [billed]
inputs:
  add: {quantity: 1..5}
  pay: {card: [valid, expired]}
transitions:
  - id: add
    from: shopping
    guard: items + quantity <= 10
    action: items += quantity
    output: added
    returns: {items: items}
    takes: 0..100ms
    requirements: [CART-1]
  - {id: overflow, from: shopping, input: add, guard: items + quantity > 10, output: full, requirements: [CART-1]}
  - {id: checkout, from: shopping, guard: items > 0, action: billed = 0, output: bill, returns: {total: items * 4}, to: paying}
  - {id: accept, from: paying, input: pay, guard: card == "valid", output: paid, takes: 0..2s, to: packing, requirements: [PAY-1]}
  - {id: decline, from: paying, input: pay, guard: card != "valid", output: declined, takes: 0..2s, requirements: [PAY-1]}
  - {id: expire, from: paying, at: billed >= 15min, output: expired, to: shopping, requirements: [PAY-2]}
  - {id: ship, from: packing, action: items = 0, output: sent, to: shopping}
