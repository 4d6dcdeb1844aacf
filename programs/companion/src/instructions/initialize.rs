use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::loader::Deployment;
use crate::state::*;

#[derive(Accounts)]
pub struct Initialize<'info> {
    #[account(mut)]
    pub authority: Signer<'info>,
    /// CHECK: `Deployment::read`.
    pub program_data: UncheckedAccount<'info>,
    #[account(init, payer = authority, space = 8 + Config::INIT_SPACE, seeds = [CONFIG_SEED], bump)]
    pub config: Account<'info, Config>,
    #[account(init, payer = authority, space = 8 + size_of::<Treasury>(), seeds = [TREASURY_SEED], bump)]
    pub treasury: AccountLoader<'info, Treasury>,
    pub system_program: Program<'info, System>,
}

impl Initialize<'_> {
    pub fn initialize(&mut self, roles: Roles, agent: Pubkey) -> Result<()> {
        // Otherwise whoever saw the deployment first would own it.
        let deployed_by = Deployment::read(&crate::ID, &self.program_data)?.authority;
        require!(deployed_by == Some(self.authority.key()), CompanionError::NotTheUpgradeAuthority);

        self.treasury.load_init()?.version = VERSION;
        self.config.version = VERSION;
        self.config.roles = roles;
        self.config.publish(agent)
    }
}
