
/// Removes the check whose number is in `REMOVED_CHECK`, and says so when it first would have refused.
#[allow(missing_docs)]
mod switches {
    use std::sync::{LazyLock, Once};

    #[inline(never)]
    fn is_removed(check: usize) -> bool {
        static REMOVED: LazyLock<Option<usize>> =
            LazyLock::new(|| std::env::var("REMOVED_CHECK").ok()?.parse().ok());
        static SAID: Once = Once::new();
        let is_removed = *REMOVED == Some(check);
        if is_removed {
            SAID.call_once(|| eprintln!("the removed check would have refused"));
        }
        is_removed
    }

    #[inline(always)]
    pub fn accepts(verdict: bool, check: usize) -> bool {
        verdict || is_removed(check)
    }

    #[inline(always)]
    pub fn refuses(verdict: bool, check: usize) -> bool {
        verdict && !is_removed(check)
    }

    pub trait Fails {
        type Outcome;

        fn unless_removed(self, check: usize) -> Self::Outcome;
    }

    impl<T, E> Fails for Result<T, E> {
        type Outcome = Result<(), E>;

        fn unless_removed(self, check: usize) -> Self::Outcome {
            self.map(drop).or_else(|error| if is_removed(check) { Ok(()) } else { Err(error) })
        }
    }

    impl<T> Fails for Option<T> {
        type Outcome = Option<()>;

        fn unless_removed(self, check: usize) -> Self::Outcome {
            accepts(self.is_some(), check).then_some(())
        }
    }
}
