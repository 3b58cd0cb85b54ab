//! Apache Fory's schema bytes, schema hash and frames.
