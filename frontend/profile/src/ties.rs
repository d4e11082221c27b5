//! Where the check of one declaration rests on more than its own text and the signatures of others.
//!
//! A caller that leaves some bodies unread must know of all of these. So a rule that reads
//! another declaration's body, or keeps anything from one declaration to the next, notes it here.

/// Each declaration is given by some offset in it.
#[derive(Default)]
pub struct Ties {
    /// It has a finding, even one that is not shown, or shares a rule's state with others.
    pub unsettled: Vec<u32>,
    /// A declaration, and another whose body was read for it.
    pub reads: Vec<(u32, u32)>,
    /// Some rule has read them all.
    pub reads_every_body: bool,
}
