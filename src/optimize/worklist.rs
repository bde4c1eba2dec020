//! The worklist of a sparse forward analysis: the values to look at again, because an operand of theirs has changed.
//!
//! An analysis first sweeps the code in order, which settles everything but what loops carry. The list of each
//! value's users is made only once something has changed behind the sweep.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ir::{Code, Table, Val};

pub(super) struct Worklist<'a> {
    code: &'a Code,
    /// Lowest first, so that a value comes after its operands.
    queue: BinaryHeap<Reverse<Val>>,
    is_queued: Table<Val, bool>,
    users: Option<Users>,
}

/// A linked list for each value, with its first user first.
pub(super) struct Users {
    first: Table<Val, u32>,
    /// A user, and the index of the next link.
    links: Vec<(Val, u32)>,
}

impl Users {
    pub fn find(code: &Code) -> Self {
        let mut users =
            Users { first: Table::filled(code.len(), u32::MAX), links: Vec::with_capacity(2 * code.len()) };
        for (user, instruction) in code.iter().rev() {
            let mut link = |operand: Val| {
                let next = std::mem::replace(&mut users.first[operand], users.links.len() as u32);
                users.links.push((user, next));
            };
            instruction.for_each_operand(|_, operand| link(operand));
            code.inputs(user).iter().copied().filter(|input| input.is_some()).for_each(link);
        }
        users
    }

    pub fn of(&self, val: Val) -> impl Iterator<Item = Val> + '_ {
        let link = |index: u32| self.links.get(index as usize);
        std::iter::successors(link(self.first[val]), move |&&(_, next)| link(next)).map(|&(user, _)| user)
    }
}

impl<'a> Worklist<'a> {
    pub fn new(code: &'a Code) -> Self {
        let len = if code.label_count > 0 { code.len() } else { 0 };
        Worklist { code, queue: BinaryHeap::new(), is_queued: Table::filled(len, false), users: None }
    }

    pub fn push(&mut self, val: Val) {
        if !std::mem::replace(&mut self.is_queued[val], true) {
            self.queue.push(Reverse(val));
        }
    }

    /// Adds the users of `val` that come before `end`. The sweep has still to reach the others.
    pub fn push_users(&mut self, val: Val, end: Val) {
        let users = self.users.take().unwrap_or_else(|| Users::find(self.code));
        users.of(val).take_while(|&user| user < end).for_each(|user| self.push(user));
        self.users = Some(users);
    }

    pub fn pop(&mut self) -> Option<Val> {
        let Reverse(val) = self.queue.pop()?;
        self.is_queued[val] = false;
        Some(val)
    }
}
