//! What a debug run tells its caller.

use std::fmt;

use super::location::SourceLocation;

/// One invocation of a shader. It displays as its global id, or in a fragment shader as its pixel.
///
/// A fragment shader's workgroups are its quads of 2×2 pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub(super) workgroup: [u32; 3],
    pub(super) local: [u32; 3],
    pub(super) global: [u32; 3],
    pub(super) is_pixel: bool,
}

impl Invocation {
    pub(super) fn of_pixel([x, y]: [u32; 2]) -> Self {
        Invocation {
            workgroup: [x / 2, y / 2, 0],
            local: [x % 2, y % 2, 0],
            global: [x, y, 0],
            is_pixel: true,
        }
    }

    /// The id of its workgroup.
    pub fn workgroup_id(self) -> [u32; 3] {
        self.workgroup
    }

    /// Its id within its workgroup.
    pub fn local_id(self) -> [u32; 3] {
        self.local
    }

    /// Its id within the grid, or its pixel's x and y.
    pub fn global_id(self) -> [u32; 3] {
        self.global
    }
}

/// The output of one `debugPrintfEXT`. It displays as its invocation, then its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub(super) invocation: Invocation,
    pub(super) text: String,
}

impl Message {
    /// Who printed it.
    pub fn invocation(&self) -> Invocation {
        self.invocation
    }

    /// The formatted text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An index is outside its array, matrix or vector, or an access is outside the buffer or image that is bound.
    OutOfBounds,
    /// Two invocations touch one place with no barrier between them, at least one writes, and not both
    /// use atomics.
    Race,
    /// Workgroup memory is read before anything has written it.
    UninitializedRead,
    /// Some invocations of a workgroup reach a barrier that others don't.
    DivergentBarrier,
}

/// A mistake that the sanitizer saw. Repeats at the same lines are merged, and the first is described.
#[derive(Clone, PartialEq, Eq)]
pub struct Finding {
    pub(super) kind: FindingKind,
    pub(super) variable: String,
    pub(super) descriptor: Option<(u32, u32, u32)>,
    pub(super) summary: String,
    pub(super) parties: Vec<Party>,
    pub(super) count: u64,
}

/// An invocation's part in a [`Finding`]. It displays as what it did, without the location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    pub(super) verb: &'static str,
    pub(super) invocation: Invocation,
    pub(super) location: SourceLocation,
}

impl Finding {
    /// What sort of mistake it is.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// The memory concerned, with its indices, such as `tile[3]`. A barrier has none.
    pub fn variable(&self) -> &str {
        &self.variable
    }

    /// The set, the binding and the array element of the buffer or image concerned, if it is one.
    pub fn descriptor(&self) -> Option<(u32, u32, u32)> {
        self.descriptor
    }

    /// What happened, in one line.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// Who did it, and where. A race has two, the earlier first.
    pub fn parties(&self) -> &[Party] {
        &self.parties
    }

    /// How many times it was seen.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Gives each location the file and line that `find` returns for it, if any. It is for a caller that added to
    /// the source before compiling it.
    #[must_use]
    pub fn with_lines(mut self, find: impl Fn(&SourceLocation) -> Option<(String, u32)>) -> Self {
        for Party { location, .. } in &mut self.parties {
            if let Some(source) = find(location) {
                location.source = Some(source);
            }
        }
        self
    }

    /// Whether it is the same mistake in the source, as when a function is inlined twice, or a race is seen
    /// from its other side.
    pub(super) fn repeats(&self, other: &Finding) -> bool {
        let covers = |x: &Finding, y: &Finding| {
            x.parties
                .iter()
                .all(|p| y.parties.iter().any(|q| p.verb == q.verb && p.location.is_same_line(&q.location)))
        };
        let [own, others] = [self, other].map(|finding| finding.variable.split('[').next());
        self.kind == other.kind && own == others && covers(self, other) && covers(other, self)
    }
}

impl Party {
    /// Who it was.
    pub fn invocation(&self) -> Invocation {
        self.invocation
    }

    /// Where it was.
    pub fn location(&self) -> &SourceLocation {
        &self.location
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.global;
        if self.is_pixel { write!(f, "({x}, {y})") } else { write!(f, "({x}, {y}, {z})") }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.invocation, self.text.trim_end_matches('\n'))
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, invocation, [x, y, z]) = (self.verb, self.invocation, self.invocation.workgroup);
        if invocation.is_pixel {
            write!(f, "{verb} by pixel {invocation}")
        } else {
            write!(f, "{verb} by invocation {invocation} in workgroup ({x}, {y}, {z})")
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        if self.count > 1 {
            write!(f, " ({} times)", self.count)?;
        }
        self.parties.iter().try_for_each(|party| write!(f, "\n  {}: {party}", party.location))
    }
}

/// As it displays, so that a failed `assert_eq!(findings, [])` can be read.
impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
