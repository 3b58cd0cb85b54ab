//! Files of pages.
