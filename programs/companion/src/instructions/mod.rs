//! `dup` marks an instruction's only written `Account`. It spares the binary Anchor's search for a second one.

mod approve;
mod close_launch;
mod initialize;
mod launch;
mod open;
mod replace_agent;
mod retire;
mod set_revoked;
mod set_roles;
mod settle;
mod split;
mod step;

pub use approve::*;
pub use close_launch::*;
pub use initialize::*;
pub use launch::*;
pub use open::*;
pub use replace_agent::*;
pub use retire::*;
pub use set_revoked::*;
pub use set_roles::*;
pub use settle::*;
pub use split::*;
pub use step::*;
