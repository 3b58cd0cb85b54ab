//! The workloads, and the loops over them that the scoreboard and `benches/rows.rs` both time.

pub mod codec;
pub mod columns;
pub mod handles;
pub mod tables;
pub mod workload;
