//! Chooses the form of each load and store for both JITs, and the bounds check that makes that form safe.
//!
//! A [`Transfer`] is what the plan asks for. A [`AccessPath`] is one way to do it, and a back end encodes paths.

use std::ops::RangeInclusive;

use super::plan::{Action, Loc, Step};
use super::spacing::{interleave, known_step, pitch};
use crate::ir::{Access, Addressing, Machine, RECORD_WORDS, SUBGROUP_SIZE, Signature, Width};

const LAST_LANE: u32 = SUBGROUP_SIZE - 1;

/// What an instruction set offers for loads and stores.
pub(crate) struct AccessCapabilities {
    /// The pitches that [`AccessForm::Strided`] can have.
    pub pitches: RangeInclusive<i64>,
    /// The most words in a record of [`AccessForm::Packed`].
    pub max_packed_words: u32,
    /// Whether a strided or scattered load of three words reads four from each lane, wanted or not.
    pub loads_whole_records: bool,
    /// Whether it has the forms that take a mask: `Masked`, `Blend`, `Clipped`, `Gather` and `Sink`.
    pub has_masked_forms: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Load,
    Store,
}

/// An access with its index operand: all that decides each lane's address.
#[derive(Clone, Copy)]
pub(crate) struct AccessSite {
    pub access: Access,
    pub addressing: Addressing,
    /// Where a speculated stride has been confirmed, it is still a vector, and lane 0 has the first index.
    pub index: Loc,
    /// See [`interleave`].
    pub interleave: u32,
    /// A vector that says for how many indices `index × stride + end ≤ length`, and that `end`.
    count: Option<(Loc, u32)>,
}

impl AccessSite {
    pub fn new(signature: &Signature, access: Access, addressing: Addressing, index: Loc) -> Self {
        let interleave = interleave(&signature.memories[access.memory]);
        AccessSite { access, addressing, index, interleave, count: None }
    }

    /// A vector below which every index passes the check, if the optimizer has made one.
    pub fn count_for(self, check: BoundsCheck) -> Option<Loc> {
        let (count, covered) = self.count?;
        matches!(check, BoundsCheck::EveryLane { end } if end <= covered).then_some(count)
    }

    fn pitch(self) -> Option<i64> {
        known_step(self.addressing).map(|step| pitch(self.access, step, self.interleave))
    }

    /// How far past `index × stride` the first `bytes` bytes of the access end.
    ///
    /// Memories are under 2 GiB, so an end that saturates is still out of bounds.
    pub fn end(self, bytes: u64) -> u32 {
        u32::try_from(u64::from(self.access.offset) + bytes).unwrap_or(u32::MAX)
    }
}

/// A load or a store of one value, or of a record's fields, in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub direction: Direction,
    pub site: AccessSite,
    /// A load has none.
    pub mask: Loc,
    /// The register of the word at `offset + 4 × i`. A load may have holes, which are absent.
    pub fields: [Loc; RECORD_WORDS],
    is_scratch: bool,
    /// In varying memory, how many bytes beyond its own element a lane is sure to have.
    reach: u32,
}

/// How the lanes' bytes are moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessForm {
    /// One load, into a scalar register.
    Scalar,
    /// A load from one address for all lanes.
    Broadcast,
    /// One field, with each lane's directly after that of the lane before.
    Contiguous,
    /// Records of this many words with no gaps between them. A load reads their holes too.
    Packed { words: u32 },
    /// Each lane in turn, this many bytes after the lane before.
    Strided { pitch: i64 },
    /// Each lane in turn, at its own index.
    Scattered,
    /// Contiguous words under a mask, which touches no other lane's bytes. With [`Addressing::PerLane`] it also
    /// leaves out the lanes that are past the end of the run.
    Masked,
    /// A masked store of contiguous words that rewrites the inactive lanes' with what they held.
    Blend,
    /// A load of contiguous words at a scalar index, which yields zero for those out of bounds.
    Clipped,
    /// A load of words that checks each one, and yields zero for those out of bounds.
    Gather,
    /// A masked store of one field that checks each lane. Those that are inactive or out of bounds store to
    /// [`ScratchLayout::SINK`](super::layout::ScratchLayout::SINK).
    Sink,
}

/// What must hold before a path touches memory. All of the arithmetic is in 64 bits, so none of it wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BoundsCheck {
    /// The subgroup has all eight of its lanes.
    WholeSubgroup,
    /// For lane 0, `index ≥ min_index` and `index × stride + end ≤ length`.
    FirstLane { min_index: u32, end: u32 },
    /// For every lane, `index × stride + end ≤ length`.
    EveryLane { end: u32 },
}

/// One way to do a transfer.
#[derive(Clone, Copy)]
pub(crate) struct AccessPath {
    /// It may start at a later word than the plan's, and have a speculated stride as its known one.
    pub transfer: Transfer,
    pub form: AccessForm,
    pub check: Option<BoundsCheck>,
}

impl Transfer {
    /// The transfer that `step` makes, if it is a load or a store.
    pub fn of(step: &Step, signature: &Signature) -> Option<Self> {
        let Action::Machine(op) = step.action else { return None };
        let one_field = [step.result, Loc::Absent, Loc::Absent, Loc::Absent];
        let (direction, access, addressing, fields) = match op {
            Machine::ReadScalar(access) => (Direction::Load, access, Addressing::Strided(0), one_field),
            Machine::Read(access, addressing) => (Direction::Load, access, addressing, one_field),
            Machine::ReadRecord(access, addressing) => (Direction::Load, access, addressing, step.record()),
            Machine::Write(access, addressing) => (Direction::Store, access, addressing, step.record()),
            _ => return None,
        };
        let (mut site, mut mask) =
            (AccessSite::new(signature, access, addressing, step.args[0]), step.args[1]);
        if direction == Direction::Load && mask != Loc::Absent {
            let words = if let Machine::ReadRecord(..) = op { RECORD_WORDS as u32 } else { 1 };
            site.count = Some((mask, site.end((words * access.width.bytes()).into())));
            mask = Loc::Absent;
        }
        Some(Transfer {
            direction,
            site,
            mask,
            fields,
            is_scratch: signature.memories[access.memory].is_scratch(),
            reach: signature.memories[access.memory].min_size,
        })
    }

    pub fn is_load(&self) -> bool {
        self.direction == Direction::Load
    }

    pub fn width(&self) -> Width {
        self.site.access.width
    }

    /// Each field that isn't a hole, with the number of its word.
    pub fn used_fields(&self) -> impl Iterator<Item = (u32, Loc)> + use<> {
        (0..).zip(self.fields).filter(|&(_, field)| field != Loc::Absent)
    }

    /// The words up to the last field, holes included.
    pub fn word_count(&self) -> u32 {
        self.used_fields().last().map_or(1, |(word, _)| word + 1)
    }

    /// The step that the inline path assumes, and that has to be tested first.
    pub fn speculated_step(&self, inline: &AccessPath) -> Option<u8> {
        match self.site.addressing {
            Addressing::SpeculatedStride(step) if inline.form != AccessForm::Sink => Some(step),
            _ => None,
        }
    }

    /// The path for the usual case: every lane is in bounds, and a speculated stride is right. Unless its form
    /// takes a mask, every lane must also be active.
    pub fn inline_path(self, isa: &AccessCapabilities) -> AccessPath {
        let mut assumed = self;
        if let Addressing::SpeculatedStride(step) = self.site.addressing {
            assumed.site.addressing = Addressing::Strided(step.into());
        }
        let path = assumed.unmasked_path(isa);
        if !self.stores_without_a_branch(isa) {
            path
        } else if path.is_one_vector() {
            AccessPath { form: AccessForm::Blend, ..path }
        } else {
            AccessPath { transfer: self, form: AccessForm::Sink, check: None }
        }
    }

    /// The path for when every lane is active and in bounds, at indices that may be anything.
    pub fn scattered_path(mut self, isa: &AccessCapabilities) -> AccessPath {
        self.site.addressing = Addressing::Gather;
        self.unmasked_path(isa)
    }

    /// The path that is right for any mask and indices, if there is one that needs no loop over the lanes.
    pub fn self_checking_path(self, isa: &AccessCapabilities) -> Option<AccessPath> {
        let form = if self.stores_without_a_branch(isa) {
            AccessForm::Sink
        } else if isa.has_masked_forms && self.is_load() && self.width() == Width::Word {
            let AccessSite { access, addressing, .. } = self.site;
            let is_contiguous = addressing == Addressing::Strided(1) && access.stride == 4;
            if is_contiguous && self.word_count() == 1 { AccessForm::Clipped } else { AccessForm::Gather }
        } else {
            return None;
        };
        Some(AccessPath { transfer: self, form, check: None })
    }

    /// Whether it loads one element for all lanes, so that a failed bounds check means a result of zero.
    pub fn loads_one_element(&self) -> bool {
        self.is_load() && self.site.pitch() == Some(0) && self.used_fields().count() == 1
    }

    /// No other thread sees scratch memory, so there an inactive lane's store can be made harmless. That saves
    /// a branch on the mask, which divergent code would mispredict.
    fn stores_without_a_branch(&self, isa: &AccessCapabilities) -> bool {
        isa.has_masked_forms && self.is_scratch && self.mask != Loc::Absent && self.word_count() == 1
    }

    fn unmasked_path(self, isa: &AccessCapabilities) -> AccessPath {
        let pitch = self.site.pitch().filter(|pitch| isa.pitches.contains(pitch));
        let packed = pitch.and_then(|pitch| self.as_packed(pitch, isa));
        let transfer = packed.map_or_else(|| self.skipping(self.leading_holes()), |(transfer, _)| transfer);
        let is_one_field = transfer.word_count() == 1;
        let form = match (packed, pitch) {
            _ if matches!(self.fields[0], Loc::Scalar(_)) => AccessForm::Scalar,
            (Some((_, words)), _) => AccessForm::Packed { words },
            (_, Some(0)) if self.is_load() => AccessForm::Broadcast,
            (_, Some(pitch)) if is_one_field && pitch == self.width().bytes().into() => {
                AccessForm::Contiguous
            }
            (_, Some(pitch)) => AccessForm::Strided { pitch },
            (_, None) => AccessForm::Scattered,
        };
        let reads_whole_records = isa.loads_whole_records && self.is_load() && transfer.word_count() > 2;
        let lane_bytes = match form {
            AccessForm::Packed { words } => 4 * words,
            AccessForm::Strided { .. } | AccessForm::Scattered if reads_whole_records => {
                4 * RECORD_WORDS as u32
            }
            _ => transfer.wanted_bytes(),
        };
        AccessPath { transfer, form, check: transfer.bounds_check(pitch, lane_bytes) }
    }

    /// The check for a form that touches `lane_bytes` bytes of each lane, `pitch` apart if it has a pitch.
    fn bounds_check(&self, pitch: Option<i64>, lane_bytes: u32) -> Option<BoundsCheck> {
        let AccessSite { access, addressing, .. } = self.site;
        // A varying argument has an element for each lane of the run, which the runner has checked.
        let stays_in_reach = addressing == Addressing::PerLane
            && self.site.end(lane_bytes.into()).saturating_sub(self.reach) <= access.stride;
        // The optimizer's proof covers the wanted bytes, and not the holes after them.
        if access.in_bounds && (stays_in_reach || lane_bytes == self.wanted_bytes()) {
            return None;
        }
        Some(match pitch {
            // Private memory is whole rows of eight words, so a lane is in bounds if its row's first word is.
            None => BoundsCheck::EveryLane { end: self.site.end(lane_bytes.into()) },
            Some(_) if stays_in_reach => BoundsCheck::WholeSubgroup,
            // The last lane ends highest. If that is in bounds, then so is every lane, and no index has wrapped.
            Some(pitch @ 0..) => {
                let span = pitch.unsigned_abs() * u64::from(LAST_LANE) + u64::from(lane_bytes);
                BoundsCheck::FirstLane { min_index: 0, end: self.site.end(span) }
            }
            // Lane 0 ends highest, and the indices that count down from it must not pass zero.
            Some(_) => {
                let step = known_step(addressing).map_or(0, i16::unsigned_abs);
                let min_index = u32::from(step) * LAST_LANE;
                BoundsCheck::FirstLane { min_index, end: self.site.end(lane_bytes.into()) }
            }
        })
    }

    /// The same transfer as one of whole records that are `pitch` bytes long, and their size in words.
    fn as_packed(self, pitch: i64, isa: &AccessCapabilities) -> Option<(Self, u32)> {
        let words = (2..=isa.max_packed_words).find(|&words| pitch == i64::from(4 * words))?;
        let excess = self.word_count().saturating_sub(words);
        let writes_only_its_fields = self.is_load() || self.word_count() == words;
        let fits = self.width() == Width::Word && excess <= self.leading_holes() && writes_only_its_fields;
        fits.then(|| (self.skipping(excess), words))
    }

    /// The bytes of each lane, to the end of the last field.
    fn wanted_bytes(&self) -> u32 {
        4 * (self.word_count() - 1) + self.width().bytes()
    }

    fn leading_holes(&self) -> u32 {
        self.used_fields().next().map_or(0, |(word, _)| word)
    }

    /// The same transfer, starting after its first `holes` words.
    fn skipping(mut self, holes: u32) -> Self {
        self.fields.rotate_left(holes as usize);
        self.site.access.offset += 4 * holes;
        self
    }
}

impl AccessPath {
    /// The path for some of this one's lanes, if one instruction can move them.
    pub fn masked(self, isa: &AccessCapabilities) -> Option<AccessPath> {
        let check = match self.transfer.site.addressing {
            _ if !isa.has_masked_forms || !self.is_one_vector() => return None,
            Addressing::PerLane => None,
            _ if self.transfer.mask != Loc::Absent => self.check,
            _ => return None,
        };
        Some(AccessPath { form: AccessForm::Masked, check, ..self })
    }

    /// Whether it is right only if every lane is active, which the mask has to show.
    pub fn needs_full_mask(&self) -> bool {
        self.transfer.mask != Loc::Absent
            && !matches!(self.form, AccessForm::Masked | AccessForm::Blend | AccessForm::Sink)
    }

    fn is_one_vector(&self) -> bool {
        self.form == AccessForm::Contiguous && self.transfer.width() == Width::Word
    }
}

#[cfg(test)]
mod tests;
