use agent_script::addresses::same;
use agent_script::caps::Amounts;
use agent_script::token::{TokenAccount, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL};
use anchor_lang::prelude::*;
use anchor_lang::system_program;

use crate::errors::CompanionError;
use crate::state::Companion;

/// A pot that nobody but this program can spend from, and what it holds.
pub struct Pot {
    pub balance: Amounts,
    coin_account_len: usize,
    coin_account_lamports: u64,
}

impl Pot {
    pub fn read(
        companion: &Companion,
        pot: &AccountInfo,
        coin: &AccountInfo,
        wsol: &AccountInfo,
    ) -> Result<Self> {
        require!(
            same(pot.owner, &system_program::ID)
                && pot.data_is_empty()
                && pot.lamports() >= companion.pot_rent,
            CompanionError::PotTampered
        );
        let held = |account: &AccountInfo, program, mint| {
            TokenAccount::read(account, program, mint)
                .filter(|token| token.answers_only_to(pot.key))
                .map(|token| token.amount)
                .ok_or(CompanionError::TokenAccountTampered)
        };
        held(wsol, &TOKEN_PROGRAM, &WSOL)?;
        // Lamports, not the token amount: those that were never synced can be taken by closing the account.
        let sol = (pot.lamports() + wsol.lamports()).saturating_sub(companion.pot_rent + companion.wsol_rent);
        Ok(Self {
            balance: Amounts { sol, coin: held(coin, &TOKEN_2022_PROGRAM, &companion.mint)? },
            coin_account_len: coin.data_len(),
            coin_account_lamports: coin.lamports(),
        })
    }

    /// How far each asset has fallen. A gain in one offsets nothing in the other.
    pub fn fall_since(&self, before: &Self) -> Result<Amounts> {
        // The account has no room for another Token-2022 extension unless it grows.
        require!(
            self.coin_account_len == before.coin_account_len
                && self.coin_account_lamports >= before.coin_account_lamports,
            CompanionError::TokenAccountTampered
        );
        Ok(before.balance.above(self.balance))
    }
}
