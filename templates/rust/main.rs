//! The glue between model.yaml and the system: an arm for each input, which tells what the system did.

mod cart;
mod protocol;

use serde_json::{Value, json};

#[derive(Default)]
struct CartAdapter {
    cart: cart::Cart,
    /// A fake clock, in milliseconds, on which waits pass at once.
    now: f64,
}

impl protocol::Adapter for CartAdapter {
    const CLOCK: &'static str = "fake";

    fn step(&mut self, wait: f64, input: Option<&str>, request: &Value) -> Value {
        let (cart, args) = (&mut self.cart, &request["args"]);
        self.now += wait;
        let (output, returns) = match input {
            Some("add") => {
                let fits = cart.add(args["quantity"].as_u64().expect("a quantity"));
                (if fits { "added" } else { "full" }, json!({"items": cart.items}))
            }
            Some("checkout") => ("bill", json!({"total": cart.checkout(self.now)})),
            Some("pay") => {
                let is_paid = cart.pay(args["card"].as_str().expect("a card"));
                (if is_paid { "paid" } else { "declined" }, Value::Null)
            }
            Some("ship") => {
                cart.ship();
                ("sent", Value::Null)
            }
            Some(other) => panic!("there is no arm for `{other}`"),
            // What the system did by itself while the test waited.
            None => (if cart.has_expired(self.now) { "expired" } else { "nothing" }, Value::Null),
        };
        json!({"output": output, "returns": returns, "took": 0})
    }
}

fn main() {
    protocol::serve(CartAdapter::default);
}
