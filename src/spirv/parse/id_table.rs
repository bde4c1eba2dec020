//! A dense side table, indexed by id.

use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::Id;

/// A `T` for each id below a module's bound. Any other id reads as the default.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdTable<T>(Vec<T>);

impl<T: Copy + Default> IdTable<T> {
    pub fn new(bound: u32) -> Self {
        IdTable(vec![T::default(); bound as usize])
    }

    #[inline]
    pub fn get(&self, id: Id) -> T {
        self.0.get(id.0 as usize).copied().unwrap_or_default()
    }

    /// Changes the entry, if there is one.
    #[inline]
    pub fn update(&mut self, id: Id, change: impl FnOnce(&mut T)) {
        if let Some(entry) = self.0.get_mut(id.0 as usize) {
            change(entry);
        }
    }

    #[inline]
    pub fn entry(&mut self, id: Id) -> Result<&mut T> {
        match self.0.get_mut(id.0 as usize) {
            Some(entry) if id != Id::NONE => Ok(entry),
            _ => invalid!("{id} is outside the module's bound on ids"),
        }
    }
}
