//! The types that stand for a format, and how they turn its rules into constants.

use core::fmt;

use super::rules::Rules;
use super::{contract, fory, mududb, spark};
use crate::kernel;

/// A marker type for the binary format of a descriptor, view or builder. This trait is sealed.
pub trait Format: Dialects + Copy + fmt::Debug + Send + Sync + 'static {}

pub trait Dialects {
    /// The rules that code is compiled for, the most common first. There are one or two.
    const DIALECTS: &[&Rules];
    /// Whether a record can have other rules too.
    const IS_OPEN: bool = false;
}

macro_rules! formats {
    ($($(#[$doc:meta])* $format:ident: [$($dialect:expr),*] $(or any $is_open:literal)?;)*) => {
        const _: () = check_ids(&[$($($dialect, $dialect.nested()),*),*]);
        $(const _: () = assert!($format::DIALECTS.len() <= 2, "`in_dialect` tries only two");
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $format {}

        impl Format for $format {}

        impl Dialects for $format {
            const DIALECTS: &[&Rules] = &[$($dialect),*];
            $(const IS_OPEN: bool = $is_open;)?
        }
    )*};
}

formats! {
    /// MuduDB's tuple format, in either dialect.
    TupleFormat: [contract::RULES, mududb::RULES];
    /// Apache Fory's Standard Row Format.
    RowFormat: [fory::RULES];
    /// Spark's UnsafeRow.
    SparkFormat: [spark::RULES];
    /// A format that is known only at run time, such as the format of a nested struct.
    AnyFormat: [fory::RULES] or any true;
}

/// Calls `then` with the first dialect of `F` for which `find` returns `Some`, passing its rules as
/// a compile-time constant. If there is none, it calls `otherwise`. Whichever is called receives
/// `state`.
#[inline(always)]
pub(crate) fn in_dialect<F: Format, S, T, R>(
    state: S,
    find: impl Fn(&'static Rules) -> Option<T>,
    then: impl FnOnce(S, &'static Rules, T) -> R,
    otherwise: impl FnOnce(S) -> R,
) -> R {
    let (first, last) = const { (F::DIALECTS[0], F::DIALECTS[F::DIALECTS.len() - 1]) };
    if let Some(found) = find(first) {
        return then(state, first, found);
    }
    kernel::rarely();
    if const { F::DIALECTS.len() > 1 }
        && let Some(found) = find(last)
    {
        return then(state, last, found);
    }
    otherwise(state)
}

/// Calls `run` with `rules`, as a compile-time constant where possible. The rules must be those of
/// a record of format `F`.
#[inline(always)]
pub(crate) fn with_rules<F: Format, R>(
    rules: &'static Rules,
    run: impl FnOnce(&'static Rules) -> R,
) -> R {
    in_dialect::<F, _, _, _>(
        run,
        #[inline(always)]
        |dialect| rules.is(dialect).then_some(()),
        #[inline(always)]
        |run, dialect, ()| run(dialect),
        #[inline(always)]
        |run| if F::IS_OPEN { run(rules) } else { unreachable!("a format lists its dialects") },
    )
}

/// Asserts that different rules have different ids. Validated bytes are read with the constants
/// that the id selects, so a shared id would read them by the wrong rules.
const fn check_ids(mut all: &[&Rules]) {
    while let [rules, others @ ..] = all {
        assert!((rules.id as u64) < Rules::MAX_COUNT);
        let mut index = 0;
        while index < others.len() {
            let other = others[index];
            let is_same = rules.name.eq_ignore_ascii_case(other.name)
                && rules.starts_with_size() == other.starts_with_size();
            assert!(rules.id != other.id || is_same, "two formats have one id");
            index += 1;
        }
        all = others;
    }
}
