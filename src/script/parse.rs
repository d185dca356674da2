//! From JavaScript's syntax tree, which `oxc` builds, to ours. Anything outside the subset is a located error.

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Expression as Js, MemberExpression, Statement};
use oxc_parser::Parser;
use oxc_span::{GetSpan, SourceType};
use oxc_syntax::operator::{BinaryOperator, LogicalOperator, UnaryOperator, UpdateOperator};

use super::{Arithmetic, Builtin, Comparison, Expr, Kind, Logic, Scope, Script, Span, Value};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Place;

const MAX_BYTES: usize = 50_000;
const MAX_DEPTH: usize = 250;
/// The parser recurses, at worst once for each byte.
const STACK_PER_BYTE: usize = 8 << 10;

const METHODS: [(&str, Builtin); 5] = [
    ("push", Builtin::Push),
    ("pop", Builtin::Pop),
    ("shift", Builtin::Shift),
    ("includes", Builtin::Includes),
    ("indexOf", Builtin::IndexOf),
];
const MATH: [(&str, Builtin); 6] = [
    ("abs", Builtin::Abs),
    ("min", Builtin::Min),
    ("max", Builtin::Max),
    ("floor", Builtin::Floor),
    ("ceil", Builtin::Ceil),
    ("round", Builtin::Round),
];

impl Builtin {
    /// What scripts call a method or a function of `Math`.
    pub(super) fn name(self) -> &'static str {
        METHODS.iter().chain(&MATH).find(|(_, builtin)| *builtin == self).map_or("", |(name, _)| name)
    }
}

impl Scope<'_> {
    /// Parses and checks statements, which stand at `place`.
    pub fn parse(&mut self, text: &str, place: &Place) -> Result<Script> {
        self.parse_with(text, place, |lowering, parser| {
            let parsed = parser.parse();
            lowering.syntax(parsed.diagnostics.first().map(|error| (&*error.message, error.labels.first())))?;
            // A lone string such as `'ok'` is a directive to JavaScript.
            let strings = parsed.program.directives.iter().map(|d| constant(d.expression.value.as_str(), d.span));
            let mut all: Vec<Expr> = strings.collect();
            for statement in parsed.program.body.iter().filter(|s| !matches!(s, Statement::EmptyStatement(_))) {
                all.push(lowering.statement(statement)?);
            }
            Ok(sequence(all, parsed.program.span))
        })
    }

    /// Parses and checks one expression, such as a guard. A final `;` is allowed.
    pub fn parse_expression(&mut self, text: &str, place: &Place) -> Result<Script> {
        self.parse_with(text.trim_end().trim_end_matches(';'), place, |lowering, parser| {
            match parser.parse_expression() {
                Ok(expression) => lowering.expression(&expression),
                Err(errors) => {
                    lowering.syntax(errors.first().map(|error| (&*error.message, error.labels.first())))?;
                    Err(Diagnostic::new("this is not an expression").at(place))
                }
            }
        })
    }

    fn parse_with(
        &mut self,
        text: &str,
        place: &Place,
        lower: impl FnOnce(&mut Lowering, Parser) -> Result<Expr>,
    ) -> Result<Script> {
        if text.len() > MAX_BYTES {
            return Err(Diagnostic::new(format!("this script is longer than the limit of {MAX_BYTES} bytes")).at(place));
        }
        let mut script = Script::constant(Value::Undefined, text, place);
        let stack = (text.len() + 32) * STACK_PER_BYTE;
        script.root = stacker::maybe_grow(stack, stack, || {
            let allocator = Allocator::default();
            let parser = Parser::new(&allocator, text, SourceType::cjs());
            lower(&mut Lowering { scope: self, script: &script, depth: 0 }, parser)
        })?;
        script.strictly_boolean = self.namespace.is_some();
        self.type_of(&script, &script.root)?;
        Ok(script)
    }
}

struct Lowering<'a, 'b> {
    scope: &'a mut Scope<'b>,
    script: &'a Script,
    depth: usize,
}

fn span(of: oxc_span::Span) -> Span {
    Span { start: of.start, end: of.end }
}

fn node(kind: Kind, at: oxc_span::Span) -> Expr {
    Expr { kind, span: span(at) }
}

fn constant(value: impl Into<Value>, at: oxc_span::Span) -> Expr {
    node(Kind::Constant(value.into()), at)
}

fn sequence(mut all: Vec<Expr>, at: oxc_span::Span) -> Expr {
    if all.len() == 1 { all.remove(0) } else { node(Kind::Sequence(all), at) }
}

fn assign(target: Expr, value: Expr, postfix: bool) -> Kind {
    Kind::Assign { postfix, operands: Box::new([target, value]) }
}

fn logic(operator: LogicalOperator, left: Expr, right: Expr) -> Kind {
    let logic = match operator {
        LogicalOperator::And => Logic::And,
        LogicalOperator::Or => Logic::Or,
        LogicalOperator::Coalesce => Logic::Otherwise,
    };
    Kind::Logic(logic, Box::new([left, right]))
}

impl Lowering<'_, '_> {
    fn error(&self, message: impl Into<String>, at: oxc_span::Span) -> Diagnostic {
        Diagnostic::new(message).at(&self.script.locate(span(at)))
    }

    fn unsupported(&self, at: oxc_span::Span) -> Diagnostic {
        let quoted: String = self.script.quote(span(at)).lines().next().unwrap_or_default().chars().take(60).collect();
        let help = if quoted.starts_with("...") {
            "a spread must stand alone, as in `[...list]`; add to a list with `push`, and to a map by assigning"
        } else {
            "scripts have arithmetic, comparison, logic, assignment, `if`, lists, maps and `Math.abs/min/max/floor/ceil/round`"
        };
        self.error(format!("`{quoted}` is not supported in a model's scripts"), at).help(help)
    }

    fn syntax(&self, error: Option<(&str, Option<&oxc_span::LabeledSpan>)>) -> Result<()> {
        let Some((message, label)) = error else { return Ok(()) };
        let start = label.map_or(0, |label| label.offset());
        let error = self.error(format!("syntax error: {message}"), oxc_span::Span::sized(start, 1));
        let words: Vec<&str> = self.script.text.split_whitespace().collect();
        Err(if ["and", "or", "not"].iter().any(|word| words.contains(word)) {
            error.help("scripts are JavaScript: write `&&`, `||` and `!`")
        } else if message.contains("after number") {
            error.help("inside an expression, a time is a number of milliseconds")
        } else {
            error
        })
    }

    fn deeper<T>(&mut self, at: oxc_span::Span, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(format!("this script nests deeper than the limit of {MAX_DEPTH}"), at));
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    fn statement(&mut self, statement: &Statement) -> Result<Expr> {
        let at = statement.span();
        self.deeper(at, |this| match statement {
            Statement::ExpressionStatement(it) => this.expression(&it.expression),
            Statement::EmptyStatement(_) => Ok(constant(Value::Undefined, at)),
            Statement::BlockStatement(block) => {
                Ok(sequence(block.body.iter().map(|inner| this.statement(inner)).collect::<Result<_>>()?, at))
            }
            Statement::IfStatement(it) => {
                let (test, consequent) = (this.expression(&it.test)?, this.statement(&it.consequent)?);
                let alternative =
                    it.alternate.as_ref().map_or(Ok(constant(Value::Undefined, at)), |s| this.statement(s))?;
                Ok(node(Kind::If(Box::new([test, consequent, alternative])), at))
            }
            // GraphWalker keeps one scope for all of a model's scripts, so there `var` just assigns.
            Statement::VariableDeclaration(it) if this.scope.namespace.is_some() => {
                let mut all = Vec::new();
                for declarator in &it.declarations {
                    let (ast::BindingPattern::BindingIdentifier(name), Some(value)) =
                        (&declarator.id, &declarator.init)
                    else {
                        return Err(this.unsupported(at));
                    };
                    all.push(node(assign(this.name(&name.name, name.span)?, this.expression(value)?, false), at));
                }
                Ok(sequence(all, at))
            }
            _ => Err(this.unsupported(at)),
        })
    }

    fn name(&mut self, name: &str, at: oxc_span::Span) -> Result<Expr> {
        Ok(node(self.scope.resolve(name, || self.script.locate(span(at)))?, at))
    }

    fn expression(&mut self, js: &Js) -> Result<Expr> {
        let js = js.without_parentheses();
        self.deeper(js.span(), |this| Ok(node(this.kind(js)?, js.span())))
    }

    fn kind(&mut self, js: &Js) -> Result<Kind> {
        let at = js.span();
        Ok(match js {
            Js::BooleanLiteral(it) => Kind::Constant(Value::Bool(it.value)),
            Js::NullLiteral(_) => Kind::Constant(Value::Null),
            Js::NumericLiteral(it) => Kind::Constant(it.value.into()),
            Js::StringLiteral(it) => Kind::Constant(it.value.as_str().into()),
            Js::Identifier(it) => self.name(&it.name, at)?.kind,
            Js::ArrayExpression(it) => match &it.elements[..] {
                [ast::ArrayExpressionElement::SpreadElement(spread)] => self.copy(&spread.argument)?,
                items => Kind::List(self.all(items.iter().map(|item| (item.as_expression(), item.span())))?),
            },
            Js::ObjectExpression(it) => match &it.properties[..] {
                [ast::ObjectPropertyKind::SpreadProperty(spread)] => self.copy(&spread.argument)?,
                properties => self.map(properties)?,
            },
            Js::UnaryExpression(it) => self.unary(it)?,
            Js::BinaryExpression(it) => {
                let (left, right) = (self.expression(&it.left)?, self.expression(&it.right)?);
                self.binary(it.operator, left, right, at)?
            }
            Js::LogicalExpression(it) => logic(it.operator, self.expression(&it.left)?, self.expression(&it.right)?),
            Js::ConditionalExpression(it) => {
                let (test, consequent) = (self.expression(&it.test)?, self.expression(&it.consequent)?);
                Kind::If(Box::new([test, consequent, self.expression(&it.alternate)?]))
            }
            Js::SequenceExpression(it) => Kind::Sequence(self.all(it.expressions.iter().map(|e| (Some(e), at)))?),
            Js::AssignmentExpression(it) => {
                let simple = it.left.as_simple_assignment_target().ok_or_else(|| self.unsupported(it.left.span()))?;
                let (target, value) = (self.target(simple, !it.operator.is_assign())?, self.expression(&it.right)?);
                match (it.operator.to_binary_operator(), it.operator.to_logical_operator()) {
                    (Some(operator), _) => {
                        assign(target.clone(), node(self.binary(operator, target, value, at)?, at), false)
                    }
                    (_, Some(operator)) => logic(operator, target.clone(), node(assign(target, value, false), at)),
                    _ => assign(target, value, false),
                }
            }
            Js::UpdateExpression(it) => {
                // Subtracting converts a string to a number, as `++` does and `+` does not.
                let step = if it.operator == UpdateOperator::Increment { -1.0 } else { 1.0 };
                let target = self.target(&it.argument, true)?;
                let next = Kind::Arithmetic(Arithmetic::Subtract, Box::new([target.clone(), constant(step, at)]));
                assign(target, node(next, at), !it.prefix)
            }
            Js::CallExpression(it) => self.call(it)?,
            _ => match self.member(js.as_member_expression().ok_or_else(|| self.unsupported(at))?)? {
                [object, _] if matches!(js, Js::StaticMemberExpression(it) if it.property.name == "length") => {
                    Kind::Call(Builtin::Length, vec![object])
                }
                pair => Kind::Index(Box::new(pair)),
            },
        })
    }

    fn all<'a>(&mut self, items: impl Iterator<Item = (Option<&'a Js<'a>>, oxc_span::Span)>) -> Result<Vec<Expr>> {
        items.map(|(item, at)| self.expression(item.ok_or_else(|| self.unsupported(at))?)).collect()
    }

    fn copy(&mut self, original: &Js) -> Result<Kind> {
        Ok(Kind::Call(Builtin::Copy, vec![self.expression(original)?]))
    }

    fn map(&mut self, properties: &[ast::ObjectPropertyKind]) -> Result<Kind> {
        let mut entries = Vec::new();
        for property in properties {
            let at = property.span();
            let ast::ObjectPropertyKind::ObjectProperty(property) = property else { return Err(self.unsupported(at)) };
            entries.push(match &property.key {
                ast::PropertyKey::StaticIdentifier(name) => constant(name.name.as_str(), name.span),
                key => self.expression(key.as_expression().ok_or_else(|| self.unsupported(at))?)?,
            });
            entries.push(self.expression(&property.value)?);
        }
        Ok(Kind::Map(entries))
    }

    fn unary(&mut self, unary: &ast::UnaryExpression) -> Result<Kind> {
        let operand = self.expression(&unary.argument)?;
        let with = |operator, number: f64, operand| {
            Kind::Arithmetic(operator, Box::new([operand, constant(number, unary.span)]))
        };
        Ok(match (unary.operator, &operand.kind) {
            (UnaryOperator::LogicalNot, _) => Kind::Not(Box::new(operand)),
            (UnaryOperator::UnaryNegation, Kind::Constant(Value::Number(number))) => Kind::Constant((-number).into()),
            (UnaryOperator::UnaryNegation, _) => with(Arithmetic::Multiply, -1.0, operand),
            (UnaryOperator::UnaryPlus, _) => with(Arithmetic::Multiply, 1.0, operand),
            (UnaryOperator::BitwiseNot, _) => with(Arithmetic::BitXor, -1.0, operand),
            (UnaryOperator::Delete, Kind::Index(pair)) => {
                self.changeable(&pair[0])?;
                Kind::Call(Builtin::Delete, pair.to_vec())
            }
            _ => return Err(self.unsupported(unary.span)),
        })
    }

    fn binary(&self, operator: BinaryOperator, left: Expr, right: Expr, at: oxc_span::Span) -> Result<Kind> {
        use BinaryOperator as Op;
        let pair = Box::new([left, right]);
        Ok(match operator {
            Op::Equality => Kind::Compare(Comparison::Equal, pair),
            Op::Inequality => Kind::Compare(Comparison::NotEqual, pair),
            Op::StrictEquality => Kind::Compare(Comparison::Same, pair),
            Op::StrictInequality => Kind::Compare(Comparison::NotSame, pair),
            Op::LessThan => Kind::Compare(Comparison::Less, pair),
            Op::LessEqualThan => Kind::Compare(Comparison::AtMost, pair),
            Op::GreaterThan => Kind::Compare(Comparison::Greater, pair),
            Op::GreaterEqualThan => Kind::Compare(Comparison::AtLeast, pair),
            Op::Addition => Kind::Arithmetic(Arithmetic::Add, pair),
            Op::Subtraction => Kind::Arithmetic(Arithmetic::Subtract, pair),
            Op::Multiplication => Kind::Arithmetic(Arithmetic::Multiply, pair),
            Op::Division => Kind::Arithmetic(Arithmetic::Divide, pair),
            Op::Remainder => Kind::Arithmetic(Arithmetic::Remainder, pair),
            Op::Exponential => Kind::Arithmetic(Arithmetic::Power, pair),
            Op::BitwiseAnd => Kind::Arithmetic(Arithmetic::BitAnd, pair),
            Op::BitwiseOR => Kind::Arithmetic(Arithmetic::BitOr, pair),
            Op::BitwiseXOR => Kind::Arithmetic(Arithmetic::BitXor, pair),
            Op::ShiftLeft => Kind::Arithmetic(Arithmetic::ShiftLeft, pair),
            Op::ShiftRight => Kind::Arithmetic(Arithmetic::ShiftRight, pair),
            Op::ShiftRightZeroFill => Kind::Arithmetic(Arithmetic::ShiftRightUnsigned, pair),
            Op::In => Kind::Call(Builtin::In, pair.to_vec()),
            Op::Instanceof => return Err(self.unsupported(at)),
        })
    }

    /// The object and the key.
    fn member(&mut self, member: &MemberExpression) -> Result<[Expr; 2]> {
        if member.object().is_specific_id("Math") {
            return Err(self.unsupported(member.span()));
        }
        let object = self.expression(member.object())?;
        match member {
            MemberExpression::ComputedMemberExpression(it) => Ok([object, self.expression(&it.expression)?]),
            MemberExpression::StaticMemberExpression(it) => {
                Ok([object, constant(it.property.name.as_str(), it.property.span)])
            }
            MemberExpression::PrivateFieldExpression(it) => Err(self.unsupported(it.span)),
        }
    }

    /// What an assignment changes. If it is also read, its keys are evaluated twice, so they must change nothing.
    fn target(&mut self, target: &ast::SimpleAssignmentTarget, is_read: bool) -> Result<Expr> {
        let at = target.span();
        let lowered = match (target, target.as_member_expression()) {
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it), _) => self.name(&it.name, at)?,
            (_, Some(member)) => node(Kind::Index(Box::new(self.member(member)?)), at),
            _ => return Err(self.unsupported(at)),
        };
        if is_read && lowered.writes().next().is_some() {
            return Err(self.unsupported(at));
        }
        self.changeable(&lowered).map(|()| lowered)
    }

    fn changeable(&self, target: &Expr) -> Result<()> {
        let message = || format!("`{}` is not a variable, so it cannot be changed", self.script.quote(target.span));
        target.root().map(drop).ok_or_else(|| Diagnostic::new(message()).at(&self.script.locate(target.span)))
    }

    fn call(&mut self, call: &ast::CallExpression) -> Result<Kind> {
        let Js::StaticMemberExpression(callee) = &call.callee else { return Err(self.unsupported(call.span)) };
        let (name, is_math) = (callee.property.name.as_str(), callee.object.is_specific_id("Math"));
        let known = if is_math { &MATH[..] } else { &METHODS[..] };
        let Some(&(_, builtin)) = known.iter().find(|(known, _)| *known == name) else {
            let error = self.error(format!("`{name}` is not supported in a model's scripts"), callee.property.span);
            return Err(error.suggest(name, known.iter().map(|(name, _)| *name)));
        };
        let (fits, wanted) = match builtin {
            Builtin::Pop | Builtin::Shift => (call.arguments.is_empty(), "no argument"),
            Builtin::Push | Builtin::Min | Builtin::Max => (!call.arguments.is_empty(), "at least one argument"),
            _ => (call.arguments.len() == 1, "one argument"),
        };
        if !fits {
            return Err(self.error(format!("`{name}` takes {wanted}"), call.span));
        }
        let receiver = (!is_math).then_some((Some(&callee.object), call.span));
        let arguments = call.arguments.iter().map(|argument| (argument.as_expression(), argument.span()));
        let operands = self.all(receiver.into_iter().chain(arguments))?;
        if builtin.mutates() {
            self.changeable(&operands[0])?;
        }
        Ok(Kind::Call(builtin, operands))
    }
}
