//! A module's decorations, with groups expanded, sorted for lookup.

use spirv::{Decoration, LinkageType, Op};

use crate::spirv::error::Result;
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::{Limits, within};

/// Stands for the member number in a decoration of a whole id.
const WHOLE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    target: Id,
    member: u32,
    /// A [`Decoration`], or a number that isn't one.
    kind: u32,
    /// The first operand, or zero.
    value: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Decorations(Vec<Entry>);

impl Decorations {
    pub fn collect<'m>(declarations: impl Iterator<Item = Instruction<'m>>, limits: &Limits) -> Result<Self> {
        let mut entries = Vec::with_capacity(32);
        let mut group_uses = Vec::new();
        for instruction in declarations {
            let (member, operands) = match instruction.op {
                Op::Decorate | Op::DecorateId => (WHOLE, instruction),
                Op::MemberDecorate | Op::MemberDecorateIdEXT => (instruction.word(2), instruction.shifted(1)),
                Op::GroupDecorate | Op::GroupMemberDecorate => {
                    group_uses.push(instruction);
                    continue;
                }
                _ => continue,
            };
            let kind = operands.word(2);
            let is_linkage = kind == Decoration::LinkageAttributes as u32;
            // Exporting changes nothing. The linkage type follows the name.
            if !(is_linkage && instruction.words.last() == Some(&(LinkageType::Export as u32))) {
                entries.push(Entry { target: instruction.id(1), member, kind, value: operands.word(3) });
            }
        }
        entries.sort_unstable();

        let mut copies = Vec::new();
        for instruction in group_uses {
            let first = entries.partition_point(|entry| entry.target < instruction.id(1));
            let group = entries[first..].iter().take_while(|entry| entry.target == instruction.id(1));
            let words_per_target = if instruction.op == Op::GroupDecorate { 1 } else { 2 };
            for target in instruction.words_from(2).chunks_exact(words_per_target) {
                let (target, member) = (Id(target[0]), target.get(1).copied().unwrap_or(WHOLE));
                copies.extend(group.clone().map(|&entry| Entry { target, member, ..entry }));
                within!(limits, expanded_size, 4 * copies.len()).map_err(|error| error.at(instruction))?;
            }
        }
        if !copies.is_empty() {
            entries.extend(copies);
            entries.sort_unstable();
        }
        Ok(Decorations(entries))
    }

    /// The first operand of a decoration of `target`, which is zero if it takes none.
    pub fn get(&self, target: Id, kind: Decoration) -> Option<u32> {
        self.of_member(target, WHOLE, kind)
    }

    pub fn has(&self, target: Id, kind: Decoration) -> bool {
        self.get(target, kind).is_some()
    }

    pub fn of_member(&self, target: Id, member: u32, kind: Decoration) -> Option<u32> {
        let key = |entry: &Entry| (entry.target, entry.member, entry.kind);
        self.0.binary_search_by_key(&(target, member, kind as u32), key).ok().map(|index| self.0[index].value)
    }

    /// The operand of every decoration of this kind, on ids and members alike.
    pub fn values_of(&self, kind: Decoration) -> impl Iterator<Item = u32> {
        self.0.iter().filter(move |entry| entry.kind == kind as u32).map(|entry| entry.value)
    }

    /// Each decorated id, with the number of each decoration of it or of its members.
    pub fn kinds(&self) -> impl Iterator<Item = (Id, u32)> {
        self.0.iter().map(|entry| (entry.target, entry.kind))
    }

    /// The ids that have this decoration, on the whole or on a member.
    pub fn targets_of(&self, kind: Decoration) -> impl Iterator<Item = Id> {
        self.0.iter().filter(move |entry| entry.kind == kind as u32).map(|entry| entry.target)
    }

    pub fn any(&self, kind: Decoration) -> bool {
        self.values_of(kind).next().is_some()
    }

    /// The first id that has this decoration with this operand.
    pub fn find(&self, kind: Decoration, value: u32) -> Option<Id> {
        self.0
            .iter()
            .find(|entry| (entry.kind, entry.value) == (kind as u32, value))
            .map(|entry| entry.target)
    }
}
