use agent_script::caps::Amounts;
use anchor_lang::event::EVENT_IX_TAG_LE;
use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke_signed;
use anchor_lang::Event;

/// One spent decision.
#[event]
pub struct Receipt {
    pub version: u8,
    /// From 1, for each coin, with no gaps.
    pub number: u64,
    pub mint: Pubkey,
    pub agent: Pubkey,
    pub seq: u32,
    pub option: u8,
    pub size: u8,
    pub record_hash: [u8; 32],
    /// Lamports that the treasury gained.
    pub bill: u64,
    /// Unix seconds, by the chain's clock.
    pub time: i64,
    pub before: Amounts,
    pub after: Amounts,
}

impl Receipt {
    /// As Anchor's `emit_cpi!` does: in the data of a call to this program, where no cut log can lose it.
    pub fn emit(&self, event_authority: &AccountInfo) -> Result<()> {
        let (authority, bump) = crate::EVENT_AUTHORITY_AND_BUMP;
        let call = Instruction {
            program_id: crate::ID,
            accounts: vec![AccountMeta::new_readonly(authority, true)],
            data: [EVENT_IX_TAG_LE, &self.data()].concat(),
        };
        Ok(invoke_signed(&call, core::slice::from_ref(event_authority), &[&[b"__event_authority", &[bump]]])?)
    }
}
