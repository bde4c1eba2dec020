//! A module's decorations, with groups expanded, sorted for lookup.

use spirv::{Decoration, Op};

use super::error::{Result, unsupported};
use super::instruction::Id;
use super::limits::within;
use super::module::Parsed;

/// Stands for the member number in a decoration of a whole id.
const WHOLE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    target: Id,
    member: u32,
    kind: Decoration,
    /// The first operand, or zero.
    value: u32,
}

#[derive(Debug, Default)]
pub(super) struct Decorations(Vec<Entry>);

impl Decorations {
    pub fn collect(module: &Parsed) -> Result<Self> {
        let mut entries = Vec::with_capacity(32);
        let mut group_uses = Vec::new();
        for instruction in module.declarations() {
            let (member, operands) = match instruction.op {
                Op::Decorate => (WHOLE, instruction),
                Op::MemberDecorate => (instruction.word(2), instruction.shifted(1)),
                Op::GroupDecorate | Op::GroupMemberDecorate => {
                    group_uses.push(instruction);
                    continue;
                }
                _ => continue,
            };
            let kind = known(operands.word(2)).map_err(|error| error.at(instruction))?;
            entries.push(Entry { target: instruction.id(1), member, kind, value: operands.word(3) });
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
                within!(module.limits, expanded_size, 4 * copies.len())
                    .map_err(|error| error.at(instruction))?;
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
        self.0.binary_search_by_key(&(target, member, kind), key).ok().map(|index| self.0[index].value)
    }

    /// The operand of every decoration of this kind, on ids and members alike.
    pub fn values_of(&self, kind: Decoration) -> impl Iterator<Item = u32> {
        self.0.iter().filter(move |entry| entry.kind == kind).map(|entry| entry.value)
    }

    pub fn any(&self, kind: Decoration) -> bool {
        self.values_of(kind).next().is_some()
    }

    /// The first id that has this decoration with this operand.
    pub fn find(&self, kind: Decoration, value: u32) -> Option<Id> {
        self.0.iter().find(|entry| (entry.kind, entry.value) == (kind, value)).map(|entry| entry.target)
    }
}

fn known(kind: u32) -> Result<Decoration> {
    let Some(kind) = Decoration::from_u32(kind) else { unsupported!("decoration {kind}") };
    Ok(kind)
}
