//! Variables promoted to registers: each word is a *cell*, kept in a Builder variable and not in memory.
//!
//! Cells have no addresses, so an index that is computed at run time becomes a select for each place it may name.

use smallvec::smallvec;

use super::access::Cases;
use super::pointer::Pointer;
use super::values::FlatValue;
use super::{ShaderEmitter, Words};
use crate::builder::{U32, Var};
use crate::spirv::error::Result;

/// Where one word is kept.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cell<'b> {
    /// A value that every reader can see, so that no variable is needed.
    Known(U32<'b>),
    Var(Var<'b, U32<'b>>),
}

impl<'b> Cell<'b> {
    pub fn get(self) -> U32<'b> {
        match self {
            Cell::Known(word) => word,
            Cell::Var(var) => var.get(),
        }
    }

    pub fn set(&mut self, word: U32<'b>) {
        match self {
            Cell::Known(known) => *known = word,
            Cell::Var(var) => var.set(word),
        }
    }

    /// A cell from which `word` can be read in any region.
    pub fn carrying(word: U32<'b>) -> Self {
        if word.constant().is_some() {
            return Cell::Known(word);
        }
        let var = word.builder().global_var();
        var.set(word);
        Cell::Var(var)
    }
}

impl<'b> ShaderEmitter<'_, 'b> {
    /// Adds cells that start as zero and can be set anywhere in the current region. Returns the first.
    pub(super) fn new_variable_cells(&mut self, count: u32) -> usize {
        let first = self.values.cells.len();
        self.values.cells.extend(self.zeros(count).map(|zero| Cell::Var(self.builder.var(zero))));
        first
    }

    pub(super) fn set_cells(&mut self, first: usize, value: FlatValue) {
        for i in 0..self.words(value).len() {
            let word = self.words(value)[i];
            self.values.cells[first + i].set(word);
        }
    }

    /// Each place in `count` cells where `pointer` may point.
    #[inline]
    fn cell_cases(&mut self, pointer: &Pointer<'b>, count: u32) -> Result<Cases<'b, usize>> {
        let words = self.types[pointer.layout.ty].words;
        let fits = |cell: &u32| cell.saturating_add(words) <= count;
        let Some(index) = pointer.index else {
            let cell = pointer.offset / 4;
            return Ok(if fits(&cell) { smallvec![(pointer.is_valid, cell as usize)] } else { Cases::new() });
        };
        self.spend(u64::from(index.count) * u64::from(words))?;
        let cells =
            (0..index.count).map(|case| (pointer.offset / 4).saturating_add(case * (index.stride / 4)));
        let is_valid = pointer.is_valid.unwrap_or(self.builder.mask(true));
        let to_case = |(case, cell): (u32, u32)| (Some(index.value.eq(case) & is_valid), cell as usize);
        Ok((0..).zip(cells.take_while(fits)).map(to_case).collect())
    }

    pub(super) fn load_cells(&mut self, pointer: &Pointer<'b>, first: u32, count: u32) -> Result<Words<'b>> {
        let (cases, words) = (self.cell_cases(pointer, count)?, self.types[pointer.layout.ty].words);
        let cells = &self.values.cells[first as usize..];
        if let [(None, cell)] = cases[..] {
            return Ok(cells[cell..][..words as usize].iter().map(|cell| cell.get()).collect());
        }
        let mut result: Words<'b> = self.zeros(words).collect();
        for (condition, cell) in cases {
            let condition = condition.unwrap_or(self.builder.mask(true));
            result
                .iter_mut()
                .zip(&cells[cell..])
                .for_each(|(word, cell)| *word = condition.select(cell.get(), *word));
        }
        Ok(result)
    }

    pub(super) fn store_cells(
        &mut self,
        pointer: &Pointer<'b>,
        first: u32,
        count: u32,
        value: FlatValue,
    ) -> Result<()> {
        for (condition, cell) in self.cell_cases(pointer, count)? {
            let first = first as usize + cell;
            let Some(condition) = condition else {
                self.set_cells(first, value);
                continue;
            };
            let words = Words::from_slice(self.words(value));
            for (cell, word) in self.values.cells[first..].iter_mut().zip(words) {
                cell.set(condition.select(word, cell.get()));
            }
        }
        Ok(())
    }
}
