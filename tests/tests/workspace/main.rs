//! Tests of the workspace as a whole, in one binary so that it is linked once.

mod instructions;
mod ports;
mod snapshots;
