//! Optimization remarks: a sentence for each decision of a pass that a user may want to know the reason for.

/// The remarks of the pass that is running. Unless they were asked for, none is formatted or kept.
pub(super) struct Remarks(Option<Vec<String>>);

impl Remarks {
    pub fn new(are_wanted: bool) -> Self {
        Remarks(are_wanted.then(Vec::new))
    }

    /// An empty list, for an attempt whose remarks may be discarded with it.
    pub fn fork(&self) -> Self {
        Remarks::new(self.0.is_some())
    }

    #[inline]
    pub fn add(&mut self, remark: impl FnOnce() -> String) {
        if let Some(remarks) = &mut self.0 {
            remarks.push(remark());
        }
    }

    pub fn append(&mut self, other: Remarks) {
        if let (Some(remarks), Some(more)) = (&mut self.0, other.0) {
            remarks.extend(more);
        }
    }

    /// Removes the remarks so far, and returns each distinct one. Each copy of an unrolled body repeats them.
    pub fn take(&mut self) -> Vec<String> {
        let Some(remarks) = &mut self.0 else { return Vec::new() };
        let mut seen = std::collections::HashSet::new();
        remarks.drain(..).filter(|remark| seen.insert(remark.clone())).collect()
    }
}
