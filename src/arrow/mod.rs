//! Rows to and from Arrow record batches.
