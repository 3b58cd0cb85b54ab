//! Looking for damage, looking at it, and saving what is whole.

mod audit;
mod census;
mod inspect;
mod salvage;
mod verify;

pub use inspect::{LoosePages, PageReport};
pub use salvage::{Losses, Salvage};
