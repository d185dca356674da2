//! Turns a solution into one that a person would have picked: small, round numbers, and the shortest waits.

use super::genome::Genome;
use super::repair::{Repair, Window};
use crate::model::Data;
use crate::search::{Gene, round};

/// The most steps that are evaluated for the looks of one solution.
const ALLOWANCE: u64 = 200_000;

impl Repair<'_> {
    /// Simplifies the data that differs from `before`, keeping every step of the window valid.
    pub(super) fn simplify(&mut self, window: &Window, before: &[Data]) {
        let mut sites = window.sites.clone();
        sites.retain(|site| {
            let (old, new) = (&before[site.position - window.steps.start], &self.data[site.position]);
            site.argument.map_or(old.wait != new.wait, |index| old.args[index] != new.args[index])
        });
        let mut genome = Genome::new(&self.task, &sites, window.steps.clone(), &self.data);
        let (limit, mut values) = (self.work + ALLOWANCE, genome.values.clone());
        let mut valid = self.data[window.steps.clone()].to_vec();
        for _ in 0..if values.len() > 1 { 3 } else { 1 } {
            let old = values.clone();
            for index in 0..values.len() {
                // Equal numbers are often equal because a guard says so, and can then only move together.
                let is_twin = |other: &usize| genome.is_quantity[*other] && values[*other] == values[index];
                let twins: Vec<usize> = (index..values.len()).filter(is_twin).take(64).collect();
                let groups = [(twins.len() > 1 && genome.is_quantity[index]).then_some(twins), Some(vec![index])];
                for group in groups.into_iter().flatten() {
                    let (gene, plain, is_quantity) =
                        (genome.genes[index], genome.plain[index], genome.is_quantity[index]);
                    simplest(gene, values[index], plain, is_quantity, &mut |number| {
                        if self.work >= limit || !group.iter().all(|&own| genome.genes[own].spans(number)) {
                            return false;
                        }
                        let old = values[index];
                        group.iter().for_each(|&own| values[own] = number);
                        genome.write(&values, &mut self.data);
                        let serves = self.distance(window.steps.clone()) == 0.0;
                        if !serves {
                            group.iter().for_each(|&own| values[own] = old);
                        } else if genome.is_lossy() {
                            valid.clone_from_slice(&self.data[window.steps.clone()]);
                        }
                        serves
                    });
                }
            }
            if values == old {
                break;
            }
        }
        if genome.is_lossy() {
            self.data[window.steps.clone()].clone_from_slice(&valid);
        } else {
            genome.write(&values, &mut self.data);
        }
    }
}

/// Offers `adopt` ever simpler numbers in place of `value`. It keeps the last one that it accepts.
fn simplest(gene: Gene, value: f64, plain: f64, is_quantity: bool, adopt: &mut dyn FnMut(f64) -> bool) {
    if value == plain || adopt(plain) || is_quantity && (value == 0.0 || adopt(0.0)) {
        return;
    }
    let mut good = if value < 0.0 && is_quantity && adopt(-value) { -value } else { value };
    // The boundary between the two, with as few decimal places as will do.
    let outward = if good > plain { f64::ceil } else { f64::floor };
    let inward = if good > plain { f64::floor } else { f64::ceil };
    let mut decimals = 0;
    while decimals <= gene.decimals {
        let near = [round(good, decimals, f64::round), round(good, decimals, outward), round(good, decimals, inward)];
        if let Some(number) = near.into_iter().find(|&number| number == good || adopt(number)) {
            good = number;
            break;
        }
        decimals += 1;
    }
    let unit = 10f64.powi(-decimals);
    // A descent mostly stops right at the boundary, so the next number inward is tried first.
    let (mut bad, mut middle) = (plain, round(good + unit.copysign(plain - good), decimals, f64::round));
    while (middle - good) * (middle - bad) < 0.0 {
        *(if adopt(middle) { &mut good } else { &mut bad }) = middle;
        middle = round(good / 2.0 + bad / 2.0, decimals, f64::round);
    }
    if is_quantity && good != 0.0 {
        let coarsest = -(good.abs().log10().floor() as i32);
        (coarsest..decimals).map(|places| round(good, places, outward)).any(|number| number == good || adopt(number));
    }
}
