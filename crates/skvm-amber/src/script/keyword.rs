//! Enums that scripts spell as words.

/// An enum whose variants a script spells as words.
pub(crate) trait Keyword: Copy + 'static {
    const WORDS: &[(&str, Self)];
}

macro_rules! keywords {
    ($($(#[$meta:meta])* $name:ident { $($variant:ident = $($word:literal)|+,)+ })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant,)+ }

        impl $crate::script::keyword::Keyword for $name {
            const WORDS: &[(&str, Self)] = &[$($(($word, Self::$variant),)+)+];
        }
    )+};
}
pub(crate) use keywords;
