use anchor_lang::prelude::*;
use solana_sha256_hasher::hash;

use crate::errors::CompanionError;
use crate::loader::Deployment;
use crate::state::*;

#[derive(Accounts)]
pub struct Approve<'info> {
    #[account(mut, address = config.roles.admin @ CompanionError::NotTheAdmin)]
    pub admin: Signer<'info>,
    pub config: Account<'info, Config>,
    /// CHECK: `Deployment::read` derives its data account.
    pub script: UncheckedAccount<'info>,
    /// CHECK: `Deployment::read`.
    pub script_data: UncheckedAccount<'info>,
    #[account(init, payer = admin, space = 8 + Approval::INIT_SPACE, seeds = [APPROVAL_SEED, script.key.as_ref()], bump)]
    pub approval: Box<Account<'info, Approval>>,
    pub system_program: Program<'info, System>,
}

impl Approve<'_> {
    fn validate(&self, terms: &Terms) -> Result<()> {
        terms.validate()?;
        let deployed = Deployment::read(self.script.key, &self.script_data)?;
        require!(deployed.authority.is_none(), CompanionError::ScriptIsUpgradeable);
        let binary = deployed.binary.get(..terms.binary_len as usize).ok_or(CompanionError::WrongBinary)?;
        require!(hash(binary).to_bytes() == terms.binary_hash, CompanionError::WrongBinary);
        Ok(())
    }

    pub fn approve(&mut self, terms: Terms) -> Result<()> {
        self.validate(&terms)?;
        self.approval.version = VERSION;
        self.approval.script = self.script.key();
        self.approval.terms = terms;
        self.approval.approved_at = Clock::get()?.unix_timestamp;
        Ok(())
    }
}
