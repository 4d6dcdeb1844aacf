use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::state::*;

#[derive(Accounts)]
pub struct SetRoles<'info> {
    #[account(address = config.roles.admin @ CompanionError::NotTheAdmin)]
    pub admin: Signer<'info>,
    #[account(mut, dup)]
    pub config: Account<'info, Config>,
}

impl SetRoles<'_> {
    pub fn set_roles(&mut self, roles: Roles) -> Result<()> {
        self.config.roles = roles;
        Ok(())
    }
}
