//! Finds the checks in a source file, and gives each a switch that removes it.
//!
//! A check is one test on the way to a refusal: an operand of `&&` or `||` in the condition of an
//! error, or a call whose failure `?` passes on and whose value is not used. A test that the types
//! force, such as `get(..)?`, cannot be removed and is not counted.

use std::collections::HashMap;
use std::ops::Range;

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Pat, Stmt, UnOp};

/// The code that the switches call. It goes at the end of the library's `lib.rs`.
pub const SWITCHES: &str = include_str!("switches.rs");

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A test that is true for good bytes.
    Accepts,
    /// A test that is true for bad bytes.
    Refuses,
    /// A call that returns an error or `None` for bad bytes.
    Fails,
}

pub struct Check {
    pub form: Form,
    pub bytes: Range<usize>,
    pub line: usize,
    pub function: String,
}

/// `predicates` are the functions whose `bool` is a verdict on bytes.
pub fn checks_in(source: &str, predicates: &[&str]) -> syn::Result<Vec<Check>> {
    let file = syn::parse_file(source)?;
    let mut finder =
        Finder { predicates, function: String::new(), locals: HashMap::new(), checks: Vec::new() };
    finder.visit_file(&file);
    finder.checks.sort_by_key(|check| check.bytes.start);
    finder.checks.dedup_by(|a, b| a.bytes == b.bytes);
    Ok(finder.checks)
}

/// Wraps each check in a call of its switch. The switches are numbered from `first`.
pub fn with_switches(source: &str, checks: &[Check], first: usize) -> String {
    let mut insertions = Vec::new();
    for (number, check) in (first..).zip(checks) {
        let switch = match check.form {
            Form::Accepts => "accepts",
            Form::Refuses => "refuses",
            Form::Fails => "Fails::unless_removed",
        };
        insertions.push((check.bytes.start, format!("crate::switches::{switch}(")));
        insertions.push((check.bytes.end, format!(", {number})")));
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut source = source.to_owned();
    insertions.iter().rev().for_each(|(at, text)| source.insert_str(*at, text));
    source
}

struct Finder<'a> {
    predicates: &'a [&'a str],
    function: String,
    /// What each `let` of this function is bound to, as a condition is often named first.
    locals: HashMap<String, &'a Expr>,
    checks: Vec<Check>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, form: Form, expr: &Expr) {
        let (span, function) = (expr.span(), self.function.clone());
        self.checks.push(Check {
            form,
            bytes: span.byte_range(),
            line: span.start().line,
            function,
        });
    }

    /// Splits a condition into the tests that each decide it alone.
    fn condition(&mut self, form: Form, expr: &'a Expr) {
        let accepts = form == Form::Accepts;
        match expr {
            Expr::Paren(inner) => self.condition(form, &inner.expr),
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
                self.condition(if accepts { Form::Refuses } else { Form::Accepts }, &not.expr);
            }
            Expr::Binary(both)
                if matches!(
                    both.op,
                    BinOp::And(_) | BinOp::BitAnd(_) | BinOp::Or(_) | BinOp::BitOr(_)
                ) =>
            {
                // Otherwise the left side only says when the test on the right applies.
                if matches!(both.op, BinOp::And(_) | BinOp::BitAnd(_)) == accepts {
                    self.condition(form, &both.left);
                }
                self.condition(form, &both.right);
            }
            Expr::Match(choice) => {
                choice.arms.iter().for_each(|arm| self.condition(form, &arm.body))
            }
            Expr::Block(block) => {
                tail(&block.block).into_iter().for_each(|it| self.condition(form, it))
            }
            Expr::If(choice) => {
                let other = choice.else_branch.iter().map(|(_, other)| &**other);
                other.chain(tail(&choice.then_branch)).for_each(|it| self.condition(form, it));
            }
            Expr::Return(exit) => {
                let passed_on = exit.expr.iter().filter(|value| !is_refusal(value));
                passed_on.for_each(|call| self.add(Form::Fails, call));
            }
            Expr::Let(_) | Expr::Lit(_) => {}
            _ => match name_of(expr).and_then(|name| self.locals.get(&name).copied()) {
                Some(bound) => self.condition(form, bound),
                None => self.add(form, expr),
            },
        }
    }

    fn call(&mut self, expr: &Expr) {
        let Expr::Try(call) = expr else { return };
        // The condition of a `then_some` is counted already.
        if !matches!(&*call.expr, Expr::MethodCall(it) if it.method == "then_some") {
            self.add(Form::Fails, &call.expr);
        }
    }

    fn is_in_predicate(&self) -> bool {
        self.predicates.contains(&&*self.function)
    }

    fn function(&mut self, name: &syn::Ident, body: &'a Block) {
        self.function = name.to_string();
        self.locals.clear();
        self.visit_block(body);
        if self.is_in_predicate() {
            tail(body).into_iter().for_each(|verdict| self.condition(Form::Accepts, verdict));
        }
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn visit_item_fn(&mut self, item: &'a syn::ItemFn) {
        self.function(&item.sig.ident, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &'a syn::ImplItemFn) {
        self.function(&item.sig.ident, &item.block);
    }

    fn visit_block(&mut self, block: &'a Block) {
        visit::visit_block(self, block);
        // `if good { return Ok(..) }`, with the refusal after it.
        for statement in block.stmts.iter().filter(|_| tail(block).is_some_and(is_refusal)) {
            if let Stmt::Expr(Expr::If(test), _) = statement
                && let Some(Expr::Return(exit)) = tail(&test.then_branch)
                && exit.expr.as_deref().is_some_and(|value| calls(value, "Ok"))
            {
                self.condition(Form::Accepts, &test.cond);
            }
        }
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Local(local) => {
                if let (Pat::Ident(name), Some(init)) = (&local.pat, &local.init) {
                    self.locals.insert(name.ident.to_string(), &init.expr);
                }
            }
            Stmt::Expr(Expr::Match(choice), _) => {
                choice.arms.iter().for_each(|arm| self.call(&arm.body))
            }
            Stmt::Expr(expr, Some(_)) => self.call(expr),
            _ => {}
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr_if(&mut self, test: &'a syn::ExprIf) {
        if tail(&test.then_branch).is_some_and(is_refusal) {
            self.condition(Form::Refuses, &test.cond);
        } else if test.else_branch.as_ref().is_some_and(|(_, other)| is_refusal(other)) {
            self.condition(Form::Accepts, &test.cond);
        }
        visit::visit_expr_if(self, test);
    }

    fn visit_expr_return(&mut self, exit: &'a syn::ExprReturn) {
        if let Some(verdict) = exit.expr.as_deref().filter(|_| self.is_in_predicate()) {
            self.condition(Form::Accepts, verdict);
        }
        visit::visit_expr_return(self, exit);
    }

    fn visit_arm(&mut self, arm: &'a syn::Arm) {
        if let Pat::Guard(guarded) = &arm.pat {
            if is_refusal(&arm.body) {
                self.condition(Form::Refuses, &guarded.guard);
            } else if calls(&arm.body, "Ok") {
                self.condition(Form::Accepts, &guarded.guard);
            }
        }
        visit::visit_arm(self, arm);
    }

    fn visit_expr_method_call(&mut self, call: &'a syn::ExprMethodCall) {
        match (call.method.to_string().as_str(), call.args.first()) {
            ("then_some", _) => self.condition(Form::Accepts, &call.receiver),
            ("then", Some(Expr::Closure(_))) if matches!(*call.receiver, Expr::Paren(_)) => {
                self.condition(Form::Accepts, &call.receiver);
            }
            ("filter", Some(Expr::Closure(test))) => self.condition(Form::Accepts, &test.body),
            ("filter", Some(named)) => {
                if let Some(Expr::Closure(test)) =
                    name_of(named).and_then(|it| self.locals.get(&it).copied())
                {
                    self.condition(Form::Accepts, &test.body);
                }
            }
            _ => {}
        }
        visit::visit_expr_method_call(self, call);
    }
}

fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(expr, _) => Some(expr),
        _ => None,
    }
}

fn name_of(expr: &Expr) -> Option<String> {
    let Expr::Path(path) = expr else { return None };
    Some(path.path.get_ident()?.to_string())
}

fn calls(expr: &Expr, function: &str) -> bool {
    matches!(expr, Expr::Call(call) if name_of(&call.func).is_some_and(|name| name == function))
}

/// Whether an expression gives an error, `None` or `false`.
fn is_refusal(expr: &Expr) -> bool {
    match expr {
        Expr::Return(exit) => exit.expr.as_deref().is_some_and(is_refusal),
        Expr::Block(block) => tail(&block.block).is_some_and(is_refusal),
        Expr::Call(call) => {
            calls(expr, "Err") || call.args.first().is_some_and(|it| calls(it, "Err"))
        }
        Expr::Struct(fault) => fault.path.segments[0].ident == "ErrorKind",
        Expr::Lit(value) => matches!(&value.lit, syn::Lit::Bool(it) if !it.value),
        _ => name_of(expr).is_some_and(|name| name == "None"),
    }
}
