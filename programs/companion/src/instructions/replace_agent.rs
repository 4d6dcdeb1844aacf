use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::lamports;
use crate::state::*;

#[derive(Accounts)]
pub struct ReplaceAgent<'info> {
    #[account(mut, address = config.roles.admin @ CompanionError::NotTheAdmin)]
    pub admin: Signer<'info>,
    #[account(mut, dup)]
    pub config: Account<'info, Config>,
    pub system_program: Program<'info, System>,
}

impl ReplaceAgent<'_> {
    pub fn replace_agent(&mut self, agent: Pubkey) -> Result<()> {
        self.config.publish(agent)?;
        let account = self.config.to_account_info();
        let grown = account.data_len() + AgentKey::INIT_SPACE;
        lamports::top_up(&self.admin, &account, lamports::rent(grown)?)?;
        Ok(account.resize(grown)?)
    }
}
