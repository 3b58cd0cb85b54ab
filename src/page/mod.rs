//! One slotted page in MuduDB's layout.
