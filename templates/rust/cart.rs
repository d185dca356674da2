//! The system under test. Put your own in its place.

const CAPACITY: u64 = 10;
const PRICE: u64 = 4;
const MILLISECONDS_TO_PAY: f64 = 15.0 * 60.0 * 1000.0;

#[derive(Default)]
pub struct Cart {
    pub items: u64,
    deadline: f64,
}

impl Cart {
    pub fn add(&mut self, quantity: u64) -> bool {
        if self.items + quantity > CAPACITY {
            return false;
        }
        self.items += quantity;
        true
    }

    pub fn checkout(&mut self, now: f64) -> u64 {
        self.deadline = now + MILLISECONDS_TO_PAY;
        self.items * PRICE
    }

    pub fn has_expired(&self, now: f64) -> bool {
        now >= self.deadline
    }

    pub fn pay(&self, card: &str) -> bool {
        card == "valid"
    }

    pub fn ship(&mut self) {
        self.items = 0;
    }
}
