use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::state::*;

#[derive(Accounts)]
pub struct SetRevoked<'info> {
    #[account(address = config.roles.admin @ CompanionError::NotTheAdmin)]
    pub admin: Signer<'info>,
    pub config: Account<'info, Config>,
    #[account(mut, dup)]
    pub approval: Box<Account<'info, Approval>>,
}

impl SetRevoked<'_> {
    pub fn set_revoked(&mut self, revoked: bool) -> Result<()> {
        if revoked {
            // Revoking again must not restart the wait for retirement.
            require!(!self.approval.revoked, CompanionError::Revoked);
            self.approval.revoked_at = Clock::get()?.unix_timestamp;
        } else {
            require!(self.approval.revoked, CompanionError::NotRevoked);
        }
        self.approval.revoked = revoked;
        Ok(())
    }
}
