//! Everything in a Tailkeeper script but its options: `decide`, the bill, the caps and the trades.
//!
//! A script is one call of [`script!`] and one function. The companion program shares this crate's layouts.

pub mod addresses;
pub mod caps;
pub mod decide;
pub mod errors;
pub mod interface;
mod program;
pub mod pump;
pub mod state;
pub mod step;
pub mod token;
mod trade;

pub mod prelude {
    pub use crate::caps::{share, Amounts, Caps};
    pub use crate::script;
    pub use crate::step::{Choice, Step};
    pub use anchor_lang::prelude::*;
}
