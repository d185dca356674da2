# A REST API for orders. The server makes up tokens and ids: `capture` keeps them, and `args` passes them back.
name: orders
initial: signed out
variables: {items: 0, status: none}
inputs:
  create: {quantity: 0..20}
transitions:
  - {id: stranger, from: signed out, input: list, args: {token: "'forged'"}, output: 401}
  - {id: sign_in, from: signed out, capture: {token: token}, output: 200, to: no order}
  - {id: list_none, from: no order, input: list, args: {token: token}, output: 200, returns: {orders: []}}
  - {id: get_unknown, from: no order, input: get, args: {token: token, id: "'nothing'"}, output: 404}

  - id: create_invalid
    from: no order
    input: create
    guard: quantity < 1 || quantity > 10
    args: {token: token, key: "'first'"}
    output: 422
  - id: create
    from: no order
    guard: quantity >= 1 && quantity <= 10
    args: {token: token, key: "'first'"}
    capture: {order: id}
    action: items = quantity; status = "open"
    output: 201
    returns: {quantity: items, total: 250 * items, status: status}
    takes: 0..2s
    requirements: [ORD-1]
    to: ordered
  # The same idempotency key gives the same order, and makes no second one.
  - id: create_again
    from: ordered
    input: create
    args: {token: token, key: "'first'", quantity: items}
    output: 200
    returns: {id: order, quantity: items}
    requirements: [ORD-2]

  - {id: list_one, from: ordered, input: list, args: {token: token}, output: 200, returns: {orders: [order]}}
  - id: get
    from: ordered
    args: {token: token, id: order}
    output: 200
    returns: {id: order, status: status}
    expect: got.total > 0 && got.total % items == 0
  - {id: get_forged, from: ordered, input: get, args: {token: "'forged'", id: order}, output: 401}
  - {id: pay, from: ordered, guard: status == "open", args: {token: token, id: order}, action: status = "paid", output: 200}
  - {id: pay_twice, from: ordered, input: pay, guard: status == "paid", args: {token: token, id: order}, output: 409}
  - {id: delete_paid, from: ordered, input: delete, guard: status == "paid", args: {token: token, id: order}, output: 409}
  - {id: delete, from: ordered, guard: status == "open", args: {token: token, id: order}, output: 204, to: deleted}
  - {id: get_deleted, from: deleted, input: get, args: {token: token, id: order}, output: 404}

  - {id: sign_out, from: deleted, args: {token: token}, output: 204, to: expired}
  - {id: list_expired, from: expired, input: list, args: {token: token}, output: 401}
