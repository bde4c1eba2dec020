//! Checks the encoder against an assembler.
