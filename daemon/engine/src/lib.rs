//! The resident store that answers sfnd queries.
