//! Splits a large `OpSwitch` into a chain of small ones, so that a divergent one compiles in linear time.
//!
//! If all the tests came first, every case would have lanes parked at it at once, and each branch would carry a
//! mask for each case: quadratic work. So the cases are taken in groups, in the order that they are laid out, and
//! each group's tests stand right before it:
//!
//! ```text
//! test 0:  if outside 0..=7 goto test 1;  if 0 goto case 0;  …  if 7 goto case 7;  goto test 1
//! case 0:  …
//! case 7:  …
//! test 1:  if outside 8..=15 goto test 2;  …
//! ```
//!
//! The cases keep their order, so lanes reconverge where they did, and a case can fall through past a test. The
//! range test lets a uniform selector pass a group with one branch.

use spirv::Op;

use super::{BasicBlock, BySuccessor, Condition, SourceOrder, Successor};
use crate::spirv::parse::module::Parsed;

/// A group takes time as the square of this to compile, and adds two branches to the tests of its cases.
const CASES_PER_GROUP: usize = 8;

/// A switch with no more cases than this gains too little from groups to pay for their branches.
const MAX_UNSPLIT_CASES: usize = 2 * CASES_PER_GROUP;

/// The label of a block of tests. It sorts after every real label, and no branch can name it.
const NO_LABEL: u32 = u32::MAX;

type Edge = (Condition, Successor);

impl SourceOrder {
    /// Adds the blocks of tests to the listing, and to `order`, whose back edges aren't redirected yet.
    pub(super) fn split_large_switches(&mut self, module: &Parsed, order: &mut Vec<Successor>) {
        let is_large = |block: &BasicBlock| block.edges.len() > MAX_UNSPLIT_CASES;
        if !self.blocks.iter().any(is_large) {
            return;
        }
        let mut ranks = BySuccessor::new(self.blocks.len(), 0);
        for (rank, &target) in order.iter().enumerate() {
            *ranks.at(target) = rank;
        }
        let mut ranked: Vec<(usize, Successor)> = Vec::new();
        for &target in order.iter() {
            if let Successor::Block(header) = target
                && is_large(&self.blocks[header])
            {
                ranked.extend(self.split_switch(module, header, &mut ranks));
            }
        }
        // The sort is stable, so a block of tests comes before the case whose rank it has.
        ranked.extend(order.iter().copied().enumerate());
        ranked.sort_by_key(|&(rank, _)| rank);
        *order = ranked.into_iter().map(|(_, target)| target).collect();
    }

    /// Leaves the first group's tests in `header`, and returns a block for each other group, with the rank of that
    /// group's first case.
    fn split_switch(
        &mut self,
        module: &Parsed,
        header: usize,
        ranks: &mut BySuccessor<usize>,
    ) -> Vec<(usize, Successor)> {
        let block = self.blocks[header].clone();
        let merge = module.instruction(block.body.end);
        let (Op::SelectionMerge, Ok(merge_block)) = (merge.op, self.find(module, merge.id(1))) else {
            return Vec::new();
        };
        let inside = *ranks.at(Successor::Block(header)) + 1..*ranks.at(Successor::Block(merge_block));
        let edges = self.edges[block.edges.clone()].to_vec();
        let mut cases: Vec<usize> = edges.iter().map(|&(_, target)| *ranks.at(target)).collect();
        cases.retain(|rank| inside.contains(rank));
        cases.sort_unstable();
        cases.dedup();
        if cases.len() <= MAX_UNSPLIT_CASES {
            return Vec::new();
        }

        // An edge that leaves the switch at once, such as to its merge block, goes with the last group.
        let mut groups: Vec<Vec<Edge>> = vec![Vec::new(); cases.len().div_ceil(CASES_PER_GROUP)];
        let last = groups.len() - 1;
        let mut group_of =
            |target| cases.binary_search(ranks.at(target)).map_or(last, |case| case / CASES_PER_GROUP);
        let (&(_, default), literals) = edges.split_last().expect("a switch has a default");
        let default_group = group_of(default);
        for &edge in literals {
            groups[group_of(edge.1)].push(edge);
        }

        let mut added = Vec::new();
        for (group, own) in groups.iter().enumerate() {
            let tests = if group == 0 { header } else { self.add_empty_block(&block) };
            let next = Successor::Block(self.blocks.len());
            let start = self.edges.len();
            if group == default_group && group < last {
                // The default falls through to later groups, so their lanes must be told from its own here.
                self.edges.extend(own);
                self.edges.extend(groups[group + 1..].iter().flatten().map(|&(when, _)| (when, next)));
                self.edges.push((Condition::Always, default));
            } else if group > default_group && group == last {
                // The default's lanes have gone, so those that fail every other test pass the last one.
                self.edges.extend(own);
                self.edges.last_mut().expect("a case other than the default has a literal").0 =
                    Condition::Always;
            } else {
                let otherwise = if group == last { default } else { next };
                if let Some(outside) = outside_literals(module, &block, own) {
                    self.edges.push((outside, otherwise));
                }
                self.edges.extend(own);
                self.edges.push((Condition::Always, otherwise));
            }
            self.blocks[tests].edges = start..self.edges.len();
            if group > 0 {
                added.push((cases[group * CASES_PER_GROUP], Successor::Block(tests)));
            }
        }
        added
    }

    /// Adds a block with no instructions, which ends with the same branch as `header`.
    fn add_empty_block(&mut self, header: &BasicBlock) -> usize {
        let body = header.body.end..header.body.end;
        self.blocks.push(BasicBlock { label: NO_LABEL, body, branch: header.branch, edges: 0..0 });
        self.blocks.len() - 1
    }
}

/// The condition that the selector is outside the range of the literals of `edges`, if it has one word.
fn outside_literals(module: &Parsed, header: &BasicBlock, edges: &[Edge]) -> Option<Condition> {
    let switch = module.instruction(header.branch);
    let literal_count = header.edges.len() - 1;
    let has_one_word_literals = switch.words.len() == 3 + 2 * literal_count;
    if !has_one_word_literals {
        return None;
    }
    let words = edges.iter().filter_map(|&(when, _)| match when {
        Condition::Equals(word) => Some(word),
        _ => None,
    });
    let literal = |word: &u16| switch.word(usize::from(*word));
    Some(Condition::Outside(words.clone().min_by_key(literal)?, words.max_by_key(literal)?))
}
