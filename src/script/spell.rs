//! A script as text again, with other words for its variables. Statements come out as one expression.

use super::{Arithmetic, Builtin, Comparison, Expr, Kind, Logic, Script, Slot, Value};

/// JavaScript's precedences, as far as they are needed. An operand in a place that demands more gets parentheses.
const SEQUENCE: u8 = 0;
const ASSIGNMENT: u8 = 1;
const OR: u8 = 3;
const AND: u8 = 4;
const EQUALITY: u8 = 8;
const RELATION: u8 = 9;
const UNARY: u8 = 14;
const POSTFIX: u8 = 15;
const PRIMARY: u8 = 16;

impl Script {
    /// Spells `expr`, a part of this script. `variable` gives a name, or any expression in parentheses.
    pub fn spell(&self, expr: &Expr, variable: &dyn Fn(Slot) -> String) -> String {
        Speller { script: self, variable }.operand(expr, SEQUENCE)
    }
}

struct Speller<'a> {
    script: &'a Script,
    variable: &'a dyn Fn(Slot) -> String,
}

impl Speller<'_> {
    fn operand(&self, expr: &Expr, demanded: u8) -> String {
        let (text, precedence) = self.spell(expr);
        if precedence < demanded { format!("({text})") } else { text }
    }

    fn list(&self, items: &[Expr]) -> String {
        items.iter().map(|item| self.operand(item, ASSIGNMENT)).collect::<Vec<_>>().join(", ")
    }

    fn infix(&self, operands: &[Expr], (sign, precedence): (&str, u8)) -> (String, u8) {
        // `**` and `??` do not mix with their neighbours as the others do.
        let (left, right) = match sign {
            "**" | "??" => (POSTFIX, POSTFIX),
            _ => (precedence, precedence + 1),
        };
        (format!("{} {sign} {}", self.operand(&operands[0], left), self.operand(&operands[1], right)), precedence)
    }

    fn spell(&self, expr: &Expr) -> (String, u8) {
        match &expr.kind {
            Kind::Constant(value @ Value::Number(number)) if number.is_sign_negative() => (value.to_string(), UNARY),
            Kind::Constant(value) => (value.to_string(), PRIMARY),
            Kind::Variable(slot) | Kind::Clock(slot) => ((self.variable)(*slot), PRIMARY),
            Kind::Argument(_) | Kind::Reply => (self.script.quote(expr.span).into(), PRIMARY),
            Kind::Not(operand) => (format!("!{}", self.operand(operand, UNARY)), UNARY),
            Kind::Arithmetic(operator, pair) => self.infix(&pair[..], arithmetic(*operator)),
            Kind::Compare(comparison, pair) => self.infix(&pair[..], comparing(*comparison)),
            Kind::Logic(Logic::And, pair) => self.infix(&pair[..], ("&&", AND)),
            Kind::Logic(Logic::Or, pair) => self.infix(&pair[..], ("||", OR)),
            Kind::Logic(Logic::Otherwise, pair) => self.infix(&pair[..], ("??", OR - 1)),
            Kind::If(parts) => {
                let [yes, no] = [&parts[1], &parts[2]].map(|branch| self.operand(branch, ASSIGNMENT));
                (format!("{} ? {yes} : {no}", self.operand(&parts[0], OR)), ASSIGNMENT)
            }
            Kind::Sequence(all) if all.is_empty() => ("undefined".into(), PRIMARY),
            Kind::Sequence(all) => (self.list(all), SEQUENCE),
            Kind::Assign { postfix, operands } => {
                let [target, value] = &**operands;
                let target = self.operand(target, PRIMARY);
                match value.operands().get(1).map(|step| &step.kind).filter(|_| *postfix) {
                    Some(Kind::Constant(step)) if step.to_number() < 0.0 => (format!("{target}++"), POSTFIX),
                    Some(_) => (format!("{target}--"), POSTFIX),
                    None => (format!("{target} = {}", self.operand(value, ASSIGNMENT)), ASSIGNMENT),
                }
            }
            Kind::Index(pair) => (self.element(&pair[..]), PRIMARY),
            Kind::List(items) => (format!("[{}]", self.list(items)), PRIMARY),
            Kind::Map(entries) => {
                let entries =
                    entries.chunks(2).map(|pair| format!("[{}]: {}", self.list(&pair[..1]), self.list(&pair[1..])));
                (format!("({{{}}})", entries.collect::<Vec<_>>().join(", ")), PRIMARY)
            }
            Kind::Call(builtin, operands) => self.call(expr, *builtin, operands),
        }
    }

    fn element(&self, pair: &[Expr]) -> String {
        format!("{}[{}]", self.operand(&pair[0], PRIMARY), self.operand(&pair[1], SEQUENCE))
    }

    fn call(&self, expr: &Expr, builtin: Builtin, operands: &[Expr]) -> (String, u8) {
        let receiver = || self.operand(&operands[0], PRIMARY);
        let text = match builtin {
            Builtin::In => return self.infix(operands, ("in", RELATION)),
            Builtin::Delete => return (format!("delete {}", self.element(operands)), UNARY),
            Builtin::Length => format!("{}.length", receiver()),
            Builtin::Copy if self.script.quote(expr.span).starts_with('[') => format!("[...{}]", self.list(operands)),
            Builtin::Copy => format!("({{...{}}})", self.list(operands)),
            _ if builtin.is_math() => format!("Math.{}({})", builtin.name(), self.list(operands)),
            _ => format!("{}.{}({})", receiver(), builtin.name(), self.list(&operands[1..])),
        };
        (text, PRIMARY)
    }
}

impl Arithmetic {
    pub fn sign(self) -> &'static str {
        arithmetic(self).0
    }
}

impl Comparison {
    pub fn sign(self) -> &'static str {
        comparing(self).0
    }
}

/// The sign and its precedence.
fn arithmetic(operator: Arithmetic) -> (&'static str, u8) {
    match operator {
        Arithmetic::BitOr => ("|", 5),
        Arithmetic::BitXor => ("^", 6),
        Arithmetic::BitAnd => ("&", 7),
        Arithmetic::ShiftLeft => ("<<", 10),
        Arithmetic::ShiftRight => (">>", 10),
        Arithmetic::ShiftRightUnsigned => (">>>", 10),
        Arithmetic::Add => ("+", 11),
        Arithmetic::Subtract => ("-", 11),
        Arithmetic::Multiply => ("*", 12),
        Arithmetic::Divide => ("/", 12),
        Arithmetic::Remainder => ("%", 12),
        Arithmetic::Power => ("**", 13),
    }
}

fn comparing(comparison: Comparison) -> (&'static str, u8) {
    match comparison {
        Comparison::Equal => ("==", EQUALITY),
        Comparison::NotEqual => ("!=", EQUALITY),
        Comparison::Same => ("===", EQUALITY),
        Comparison::NotSame => ("!==", EQUALITY),
        Comparison::Less => ("<", RELATION),
        Comparison::AtMost => ("<=", RELATION),
        Comparison::Greater => (">", RELATION),
        Comparison::AtLeast => (">=", RELATION),
    }
}
