//! The stored formats. Each starts with a version, and keeps bytes in reserve for later ones.

mod approval;
mod companion;
mod config;
mod receipt;
mod spending;

pub use approval::*;
pub use companion::*;
pub use config::*;
pub use receipt::*;
pub use spending::*;

pub const VERSION: u8 = 1;

pub const CONFIG_SEED: &[u8] = b"config";
pub const TREASURY_SEED: &[u8] = b"treasury";
pub const APPROVAL_SEED: &[u8] = b"approval";
pub const COMPANION_SEED: &[u8] = b"companion";
pub const CREATOR_SEED: &[u8] = b"creator";
