//! Chooses how to present a stored value that serde's data model can express in several ways. Each
//! way is called a reading.
//!
//! A NULL was either a `None` or a field that was skipped. And where serde buffers values, for
//! `flatten` and for tagged and untagged enums, it does not say what it wants: a `binary` can be
//! bytes or a sequence, a struct a map or a tuple, and `true` a variant without data. So a value is
//! read in the likeliest way, and read again in other ways if its type refuses that.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use super::failure::{Clue, Failure, Outcome, swap_hidden};
use crate::error::{Error, ErrorKind};
use crate::layout::Node;
use crate::limits::MAX_SERDE_READINGS;

/// A departure from the likeliest reading. Fields and structs are named by their addresses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Choice {
    /// The field's type takes no NULL, so a NULL is a field that was skipped.
    LeaveOut(usize),
    /// The field is needed even if it is NULL.
    AsUnit(usize),
    /// The field's NULL is shown in this one struct only, because it is the data of a variant.
    Here(usize, usize, Null),
    OtherForm(usize),
}

/// A place where the last reading could have gone another way.
#[derive(Clone, Copy)]
enum Doubt<'a> {
    /// A NULL field was left out. The number is the address of its struct.
    LeftOut(&'a Node, usize),
    Bool(&'a Node),
    Container(&'a Node),
}

/// How a NULL field is shown to a visitor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Null {
    Absent,
    Unit,
    None,
}

/// The choices for one row. They outlast the reading of a nested value, so that reading its holder
/// again does not repeat the search.
#[derive(Default)]
pub(super) struct Readings<'a> {
    chosen: RefCell<BTreeSet<Choice>>,
    /// This field and the next describe the innermost value that can be read again.
    doubts: RefCell<Vec<Doubt<'a>>>,
    is_outdated: Cell<bool>,
}

/// Whether `T` is serde's private buffer type or its visitor. Only the type's name reveals that.
pub(super) fn is_buffer<T>() -> bool {
    let name = core::any::type_name::<T>();
    let name = name.strip_prefix("core::marker::PhantomData<").unwrap_or(name);
    let path = || name.split('<').next().unwrap_or(name);
    name.starts_with("serde") && path().contains("private::") && path().contains("Content")
}

fn address(node: &Node) -> usize {
    core::ptr::from_ref(node).addr()
}

impl<'a> Readings<'a> {
    /// Decides how to show a NULL of `field`, in the struct whose bytes are at the address
    /// `holder`.
    pub fn null(&self, field: &'a Node, holder: usize, is_buffered: bool) -> Null {
        let (chosen, at) = (self.chosen.borrow(), address(field));
        if chosen.contains(&Choice::Here(at, holder, Null::None)) {
            Null::None
        } else if chosen.contains(&Choice::Here(at, holder, Null::Unit))
            || chosen.contains(&Choice::AsUnit(at))
            || !(is_buffered || chosen.contains(&Choice::LeaveOut(at)))
        {
            Null::Unit
        } else {
            self.doubts.borrow_mut().push(Doubt::LeftOut(field, holder));
            Null::Absent
        }
    }

    /// Records that the NULLs of a field are to be left out. If that is new, the current reading
    /// must start again.
    pub fn leave_out(&self, field: &Node) {
        if self.chosen.borrow_mut().insert(Choice::LeaveOut(address(field))) {
            self.is_outdated.set(true);
        }
    }

    /// Whether a buffer is to get the less likely form of a bool, or else of a binary or a struct.
    pub fn takes_other_form(&self, node: &'a Node, is_bool: bool) -> bool {
        let doubt = if is_bool { Doubt::Bool(node) } else { Doubt::Container(node) };
        self.doubts.borrow_mut().push(doubt);
        self.chosen.borrow().contains(&Choice::OtherForm(address(node)))
    }

    /// Calls `read` until it succeeds, or no other reading is left to try.
    pub fn settle<R>(&self, read: impl Fn() -> Outcome<R>) -> Outcome<R> {
        let (doubts, is_outdated) = (self.doubts.take(), self.is_outdated.take());
        let hidden = swap_hidden(None);
        let outcome = match self.attempt(&read) {
            (Ok(value), None | Some(Clue::Final)) => Ok(value),
            (Ok(value), Some(clue)) => {
                self.search(&read, clue, Some(value)).map(|found| found.expect("one was given"))
            }
            (Err(failure), _) => {
                let (clue, error) = (failure.clue, self.explain(failure));
                self.search(&read, clue, None).and_then(|found| found.ok_or(error.into()))
            }
        };
        swap_hidden(hidden);
        self.doubts.replace(doubts);
        self.is_outdated.set(is_outdated);
        outcome
    }

    /// Calls `read` until it finishes without leaving out another field. Also returns the clue from
    /// its errors, including the errors that serde dropped.
    fn attempt<R>(&self, read: &impl Fn() -> Outcome<R>) -> (Outcome<R>, Option<Clue>) {
        loop {
            self.doubts.borrow_mut().clear();
            let outcome = (read(), swap_hidden(None));
            if !self.is_outdated.take() {
                return outcome;
            }
        }
    }

    /// Tries sets of changes to the reading, the smallest first. If every reading either fails or
    /// succeeds only because serde dropped an error about a value's form, it returns the first such
    /// success. `doubtful` is that success, if the caller already has one.
    #[cold]
    fn search<R>(
        &self,
        read: &impl Fn() -> Outcome<R>,
        clue: Clue,
        mut doubtful: Option<R>,
    ) -> Outcome<Option<R>> {
        let mut rounds: VecDeque<_> = self.rounds(&BTreeSet::new(), clue).collect();
        let mut tried = BTreeSet::new();
        // An untagged enum always drops errors, so they are tolerated. But if a reading has already
        // succeeded, only one that drops no error may replace it.
        let tolerated = doubtful.is_none().then_some(Clue::Final);
        while let Some(round) = rounds.pop_front() {
            let mut found = None;
            for changes in round {
                if tried.len() == MAX_SERDE_READINGS || !tried.insert(changes.clone()) {
                    continue;
                }
                self.toggle(&changes);
                let outcome = self.attempt(read);
                self.toggle(&changes);
                match outcome {
                    (Ok(value), hidden) if hidden.is_none() || hidden == tolerated => {
                        if found.replace((value, changes)).is_some() {
                            return Err(ambiguous().into());
                        }
                    }
                    (Ok(value), hidden) => {
                        doubtful.get_or_insert(value);
                        rounds.extend(self.rounds(&changes, hidden.unwrap_or(Clue::Final)));
                    }
                    (Err(failure), _) => rounds.extend(self.rounds(&changes, failure.clue)),
                }
            }
            if let Some((value, changes)) = found {
                self.toggle(&changes);
                return Ok(Some(value));
            }
        }
        Ok(doubtful)
    }

    /// The sets with one more change than `made` that could mend a failure, in rounds of equally
    /// likely ones.
    fn rounds(
        &self,
        made: &BTreeSet<Choice>,
        clue: Clue,
    ) -> impl Iterator<Item = Vec<BTreeSet<Choice>>> + use<> {
        let mut rounds: [BTreeSet<Choice>; 3] = Default::default();
        let [forms, nones, units] = &mut rounds;
        for &doubt in &*self.doubts.borrow() {
            match (doubt, clue) {
                (Doubt::Bool(node), Clue::UnwantedBool | Clue::Unspecific)
                | (Doubt::Container(node), Clue::UnwantedContainer | Clue::Unspecific) => {
                    forms.insert(Choice::OtherForm(address(node)));
                }
                (Doubt::LeftOut(node, _), Clue::MissingField(name)) if *node.name == *name => {
                    units.insert(Choice::AsUnit(address(node)));
                }
                (Doubt::LeftOut(node, holder), Clue::Unspecific) => {
                    nones.insert(Choice::Here(address(node), holder, Null::None));
                    units.insert(Choice::Here(address(node), holder, Null::Unit));
                }
                _ => {}
            }
        }
        let with = |choice| made.iter().copied().chain([choice]).collect();
        let sets =
            |round: BTreeSet<_>| round.into_iter().take(MAX_SERDE_READINGS).map(with).collect();
        rounds.map(sets).into_iter()
    }

    fn toggle(&self, changes: &BTreeSet<Choice>) {
        let mut chosen = self.chosen.borrow_mut();
        for change in changes {
            if !chosen.remove(change) {
                chosen.insert(*change);
            }
        }
    }

    /// Reports a field that is missing only because its NULL was left out as an unexpected NULL.
    fn explain(&self, Failure { error, clue }: Failure) -> Error {
        let left_out = self.doubts.borrow().iter().find_map(|doubt| match (*doubt, clue) {
            (Doubt::LeftOut(node, _), Clue::MissingField(name)) if *node.name == *name => {
                Some(node)
            }
            _ => None,
        });
        left_out.map_or(error, |node| Error::from(ErrorKind::UnexpectedNull).in_field(&node.path))
    }
}

fn ambiguous() -> Error {
    Error::invalid_input(
        "more than one variant of a flattened or untagged enum can be read from these fields; \
         give the enum a field of its own, or a tag",
    )
}
