# A cash machine, on a fake clock. `machine.py` implements it, with faults that can be switched on.
name: cash machine
initial: idle
final: [idle]
variables: {balance: 100, tries: 0, withdrawn: 0, pending: 0}
clocks: [session]
inputs:
  pin: {code: 0..999999}
  deposit: {amount: 1..5000}
  withdraw: {amount: 1..1000000}
  quote: {amount: 1..1000000}
transitions:
  - {id: insert, from: idle, output: enter pin, takes: 0..100ms, to: card}
  - {id: pin_ok, from: card, input: pin, guard: code == 4711, action: tries = 0; session = 0, output: welcome, takes: 0..300ms, to: menu}
  - {id: pin_wrong, from: card, input: pin, guard: code != 4711 && tries < 2, action: tries++, output: again, returns: {left: 3 - tries}}
  - {id: swallow, from: card, input: pin, guard: code != 4711 && tries >= 2, action: tries = 0, output: swallowed, to: idle}
  - {id: cancel, from: card, output: eject, to: idle}
  - {id: card_timeout, from: card, after: 15s, output: eject, to: idle}

  - {id: balance, from: menu, output: shown, returns: {balance: balance}, takes: 0..50ms}
  - {id: deposit, from: menu, action: balance += amount, output: accepted, takes: 0..200 + amount / 10}
  - {id: quote, from: menu, output: quoted, expect: got.fee >= 0 && got.fee <= 50}
  - {id: refused, from: menu, input: withdraw, guard: amount > balance, output: no funds}
  - {id: over_limit, from: menu, input: withdraw, guard: amount <= balance && withdrawn + amount > 500, output: over limit}
  - id: withdraw
    from: menu
    guard: amount <= balance && withdrawn + amount <= 500
    action: balance -= amount; pending = amount
    output: notes
    returns: {notes: amount}
    takes: 100..400ms
    to: dispensing
  - {id: finish, from: menu, output: eject, to: idle}
  - {id: session_over, from: menu, at: session >= 2min, output: eject, to: idle}

  - {id: take, from: dispensing, action: withdrawn += pending; session = 0, output: thanks, to: menu}
  - {id: retract, from: dispensing, after: 30s, action: balance += pending, output: retracted, to: idle}
