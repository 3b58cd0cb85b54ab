//! MuduDB data directories.
