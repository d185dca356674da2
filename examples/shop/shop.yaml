# A web shop. The output of a step is the heading of the page, and what it returns is read off the page.
name: web shop
initial: catalogue
variables: {items: 0, sum: 0}
inputs:
  add: {product: [Tea, Teapot]}
  pay: {card: ["4242", "0000"]}
transitions:
  - id: add
    from: catalogue
    guard: items < 3
    action: 'items++; sum += product == "Tea" ? 4 : 30'
    output: Catalogue
    returns: {items: items}
  - {id: add_too_many, from: catalogue, input: add, guard: items == 3, returns: {items: 3, alert: "'The cart is full'"}}
  - {id: empty_cart, from: catalogue, input: open cart, guard: items == 0, returns: {alert: "'The cart is empty'"}}
  - {id: with_postage, from: catalogue, input: open cart, guard: items > 0 && sum < 34, output: Cart, returns: {total: sum + 5}, to: cart}
  - {id: free_postage, from: catalogue, input: open cart, guard: sum >= 34, output: Cart, returns: {total: sum}, to: cart}
  - {id: back, from: cart, output: Catalogue, returns: {items: items}, to: catalogue}
  - {id: clear, from: cart, action: items = sum = 0, output: Catalogue, returns: {items: 0}, to: catalogue}
  - {id: declined, from: cart, input: pay, guard: card == "0000", output: Cart, expect: got.alert.includes("declined")}
  - {id: paid, from: cart, input: pay, guard: card == "4242", capture: {order: order}, action: items = sum = 0, output: Thank you, to: done}
  - {id: track, from: done, args: {number: order}, output: Tracking, returns: {order: order}, to: tracking}
  - {id: shop_again, from: tracking, input: back, output: Catalogue, returns: {items: 0}, to: catalogue}
