//! Random search: the baseline.

use std::convert::Infallible;

use super::{Ended, Rng, Search, Trial};

pub struct Random;

impl Search for Random {
    fn run(&self, trial: &mut Trial, rng: &mut Rng) -> Result<Infallible, Ended> {
        let mut genome = Vec::new();
        loop {
            trial.draw(&mut genome, rng)?;
        }
    }
}
