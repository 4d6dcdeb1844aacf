use anchor_lang::prelude::*;

use crate::errors::CompanionError;

#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Copy)]
pub struct Roles {
    /// Approves and revokes scripts, and replaces keys.
    pub admin: Pubkey,
    /// Sends the steps of scripts that are passed holders.
    pub keeper: Pubkey,
    /// Gets the operator's share of the bills.
    pub payout: Pubkey,
}

#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Copy)]
pub struct AgentKey {
    pub key: Pubkey,
    /// The slot in which it was published.
    pub first_slot: u64,
}

/// There is one, at `["config"]`.
#[account]
#[derive(InitSpace)]
pub struct Config {
    pub version: u8,
    pub roles: Roles,
    pub reserved: [u8; 64],
    /// Every agent key, oldest first. The last is the current one.
    #[max_len(1)]
    pub agent_keys: Vec<AgentKey>,
}

/// Past the discriminator, the version and the admin.
const KEEPER_AT: usize = 8 + 1 + 32;

impl Config {
    pub fn publish(&mut self, key: Pubkey) -> Result<()> {
        // A blank header holds the zero key.
        let used = key == Pubkey::default() || self.agent_keys.iter().any(|past| past.key == key);
        require!(!used, CompanionError::AgentKeyUsed);
        self.agent_keys.push(AgentKey { key, first_slot: Clock::get()?.slot });
        Ok(())
    }

    /// The keeper's key and the current agent key, at a cost that does not grow with the keys before it.
    pub fn read_current(account: &AccountInfo) -> Result<(Pubkey, Pubkey)> {
        let data = account.try_borrow_data()?;
        require!(
            *account.owner == crate::ID && data.starts_with(Self::DISCRIMINATOR),
            CompanionError::WrongAccount
        );
        let key = |at: usize| bytemuck::pod_read_unaligned(&data[at..at + size_of::<Pubkey>()]);
        Ok((key(KEEPER_AT), key(data.len() - AgentKey::INIT_SPACE)))
    }
}

/// There is one, at `["treasury"]`. Bills wait here, so that a builder need not trust the operator for their share.
#[account(zero_copy)]
pub struct Treasury {
    pub version: u8,
    pub reserved: [u8; 23],
    /// Lamports: the sum of every companion's `builder_owed`.
    pub builders_owed: u64,
}
