//! A script's state: Anchor's discriminator, the header, the builder's bytes, and the tail.

use anchor_lang::prelude::*;

/// Anchor's, for an account named `ScriptState`.
pub const DISCRIMINATOR: [u8; 8] = [0x8f, 0x3f, 0x66, 0xbb, 0x71, 0x35, 0x4c, 0xa1];
pub const VERSION: u8 = 1;
pub const STANDING: u8 = 0xA6;

const HEAD_BYTES: usize = DISCRIMINATOR.len() + size_of::<Header>();
/// The size of a state with no bytes of the builder's.
pub const FIXED_BYTES: usize = HEAD_BYTES + size_of::<Tail>();

const _: () = assert!(HEAD_BYTES == 80 && size_of::<Tail>() == 64);

#[zero_copy]
#[derive(PartialEq, Eq)]
pub struct Header {
    pub version: u8,
    pub reserved: [u8; 7],
    pub mint: Pubkey,
    /// The only key that may decide: the one that the companion passed to the last step.
    pub agent: Pubkey,
}

impl Header {
    pub fn new(mint: Pubkey, agent: Pubkey) -> Self {
        Self { version: VERSION, reserved: [0; 7], mint, agent }
    }
}

/// The last decision. All zero until the agent key's first.
#[zero_copy]
#[repr(C, packed)]
#[derive(Default, PartialEq, Eq)]
pub struct Tail {
    /// 0xA6 until the decision is spent, then 0.
    pub mark: u8,
    pub version: u8,
    pub option: u8,
    /// The size level, from 0.
    pub size: u8,
    /// Lamports.
    pub bill: u32,
    /// Unix seconds. The decision is void once the clock is past this.
    pub until: i64,
    /// Unix seconds, by the chain's clock.
    pub decided_at: i64,
    /// From 1, for each agent key.
    pub seq: u32,
    /// Basis points.
    pub confidence: u16,
    pub reserved: [u8; 2],
    /// SHA-256 of the decision's record.
    pub record_hash: [u8; 32],
}

impl Tail {
    pub fn stands(&self, now: i64) -> bool {
        self.mark == STANDING && self.version == VERSION && now <= self.until
    }
}

pub struct Parts<'a> {
    pub discriminator: &'a mut [u8; 8],
    pub header: &'a mut Header,
    pub own: &'a mut [u8],
    pub tail: &'a mut Tail,
}

/// None if the account is too short to be a state.
#[inline(always)]
pub fn parts(data: &mut [u8]) -> Option<Parts<'_>> {
    let (discriminator, rest) = data.split_first_chunk_mut()?;
    let (header, rest) = rest.split_first_chunk_mut::<{ size_of::<Header>() }>()?;
    let (own, tail) = rest.split_last_chunk_mut::<{ size_of::<Tail>() }>()?;
    Some(Parts { discriminator, header: bytemuck::cast_mut(header), own, tail: bytemuck::cast_mut(tail) })
}
