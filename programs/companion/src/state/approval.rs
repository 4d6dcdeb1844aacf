use agent_script::caps::{Caps, BPS};
use anchor_lang::prelude::*;

use crate::errors::CompanionError;

const MAX_STATE_BYTES: u16 = 8192;

#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone)]
pub struct Terms {
    /// Bytes.
    pub binary_len: u32,
    /// SHA-256, like the three that follow.
    pub binary_hash: [u8; 32],
    pub source_hash: [u8; 32],
    /// Of agent.json's normal form. All zero if there is none, and then every step holds.
    pub declaration_hash: [u8; 32],
    /// Of rules.json's normal form. All zero if there is none.
    pub rules_hash: [u8; 32],
    /// The builder's own bytes, between the header and the tail.
    pub state_bytes: u16,
    pub caps: Caps,
    /// Whether a step carries the accounts of a trade.
    pub swap_accounts: bool,
    /// Whether a step carries the mint as writable.
    pub mint_writable: bool,
    /// The most holders that a step carries. Above 0, only the keeper's key may spend a decision.
    pub holders_per_step: u8,
    /// Base units: the least balance of a holder that the keeper passes.
    pub holder_min_balance: u64,
    pub builder: Pubkey,
    /// The builder's share of each bill, in basis points.
    pub builder_bps: u16,
}

impl Terms {
    pub fn validate(&self) -> Result<()> {
        let Caps { step_bps, day_bps } = self.caps;
        require!(0 < step_bps && step_bps <= day_bps && day_bps <= BPS, CompanionError::InvalidCaps);
        require!(self.builder_bps <= BPS, CompanionError::InvalidShare);
        require!(self.state_bytes <= MAX_STATE_BYTES, CompanionError::StateTooLarge);
        Ok(())
    }

    pub fn has_agent(&self) -> bool {
        self.declaration_hash != [0; 32]
    }

    pub fn state_len(&self) -> usize {
        agent_script::state::FIXED_BYTES + usize::from(self.state_bytes)
    }
}

/// At `["approval", script]`.
#[account]
#[derive(InitSpace)]
pub struct Approval {
    pub version: u8,
    pub script: Pubkey,
    pub terms: Terms,
    /// Unix seconds.
    pub approved_at: i64,
    pub revoked: bool,
    /// Unix seconds. It means nothing unless `revoked`.
    pub revoked_at: i64,
    pub reserved: [u8; 32],
}
