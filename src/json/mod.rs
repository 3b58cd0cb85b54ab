//! Rows to and from JSON.
