//! Finding damage in a table, inspecting damaged pages, and recovering the rows that are intact.

mod audit;
mod census;
mod inspect;
mod salvage;
mod verify;

pub use inspect::{LoosePages, PageReport};
pub use salvage::{Losses, Salvage};
