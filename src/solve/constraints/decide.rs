//! Case splitting: solve the atoms that must hold, and split only on a formula which that solution breaks.

use super::Answer;
use super::eliminate::{Eliminator, Row};
use super::linear::Linear;
use super::system::{Formula, Sign, System};

const DEEPEST: usize = 300;
/// Products are split by trying one value of a factor after another, which bisection does better for long.
const MOST_FACTORS_TRIED: usize = 24;

struct Cases<'a> {
    eliminator: Eliminator<'a>,
    factors_left: usize,
}

/// Also gives what is left of the allowance.
pub fn decide(system: &System, facts: &[&Formula], allowance: u64) -> (Answer, u64) {
    let mut cases =
        Cases { eliminator: Eliminator { ranges: &system.unknowns, allowance }, factors_left: MOST_FACTORS_TRIED };
    (cases.decide(Vec::new(), Vec::new(), facts.to_vec(), 0), cases.eliminator.allowance)
}

impl Cases<'_> {
    fn decide<'f>(
        &mut self,
        mut rows: Vec<Row>,
        mut open: Vec<&'f Formula>,
        mut new: Vec<&'f Formula>,
        depth: usize,
    ) -> Answer {
        new.reverse();
        while let Some(formula) = new.pop() {
            match formula {
                Formula::Atom(atom) => rows.push((atom.term.clone(), atom.sign)),
                Formula::All(parts) => new.extend(parts),
                Formula::Any(parts) if parts.is_empty() => return Answer::Impossible,
                Formula::Open => {}
                Formula::Any(_) | Formula::Product(_) => open.push(formula),
            }
        }
        let values = match self.eliminator.solve(rows.clone()) {
            Answer::Values(values) => values,
            other => return other,
        };
        // The latest formulas are those of the step that blocks, where a contradiction is most likely.
        let broken = (0..open.len()).filter(|&index| !open[index].holds(&values));
        let Some(index) = broken.max_by_key(|&index| (matches!(open[index], Formula::Any(_)), index)) else {
            return Answer::Values(values);
        };
        let split;
        let cases = match open.remove(index) {
            _ if depth == DEEPEST => return Answer::Undecided,
            Formula::Any(cases) => &cases[..],
            product @ Formula::Product(terms) if self.factors_left > 0 => {
                self.factors_left -= 1;
                let Some(cases) = factor(product, terms, &values) else { return Answer::Undecided };
                split = cases;
                &split[..]
            }
            _ => return Answer::Undecided,
        };
        let mut answer = Answer::Impossible;
        for case in cases {
            match self.decide(rows.clone(), open.clone(), vec![case], depth + 1) {
                found @ Answer::Values(_) => return found,
                Answer::Undecided => answer = Answer::Undecided,
                Answer::Impossible => {}
            }
        }
        answer
    }
}

/// Either the first factor has its present value, which makes the product linear, or it is above or below that.
fn factor(product: &Formula, [result, a, b]: &[Linear; 3], values: &[Linear]) -> Option<[Formula; 3]> {
    let value = a.at(values)?;
    let atom = |term, sign| Formula::atom(Some(term), sign, true);
    let fixed = atom(a.minus(&value)?, Sign::Zero)
        .and(atom(result.minus(&b.scaled(value.constant, value.divisor)?)?, Sign::Zero));
    let [above, below] = [a.minus(&value)?, value.minus(a)?].map(|gap| atom(gap, Sign::Positive).and(product.clone()));
    Some([fixed, above, below])
}
