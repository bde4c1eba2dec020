//! Declarations by name, and the typed indices that stand for the names once a script is parsed.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::error::{Line, Result};

/// An index into a [`Table`].
#[derive(Debug)]
pub(crate) struct Id<T>(usize, PhantomData<T>);

impl<T> Id<T> {
    pub fn index(self) -> usize {
        self.0
    }
}

impl<T> Copy for Id<T> {}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// The things of one kind that a script declares.
#[derive(Clone, Debug)]
pub(crate) struct Table<T> {
    entries: Vec<(String, Line, T)>,
    by_name: HashMap<String, usize>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table { entries: Vec::new(), by_name: Default::default() }
    }
}

impl<T> Table<T> {
    pub fn declare(&mut self, name: &str, line: Line, item: T) -> Result<Id<T>> {
        if let Some(earlier) = self.find(name) {
            return Err(line.error(format!("`{name}` was declared on line {}", self.line(earlier).0)));
        }
        self.by_name.insert(name.to_owned(), self.entries.len());
        self.entries.push((name.to_owned(), line, item));
        Ok(Id(self.entries.len() - 1, PhantomData))
    }

    pub fn find(&self, name: &str) -> Option<Id<T>> {
        self.by_name.get(name).map(|&index| Id(index, PhantomData))
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = Id<T>> + use<T> {
        (0..self.entries.len()).map(|index| Id(index, PhantomData))
    }

    pub fn name(&self, id: Id<T>) -> &str {
        &self.entries[id.0].0
    }

    pub fn line(&self, id: Id<T>) -> Line {
        self.entries[id.0].1
    }
}

impl<T> Index<Id<T>> for Table<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.entries[id.0].2
    }
}

impl<T> IndexMut<Id<T>> for Table<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.entries[id.0].2
    }
}
