//! Buying and selling, on the curve or in the pool: wherever the coin trades now.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;

use crate::caps::{share, Amounts};
use crate::errors::ScriptError;
use crate::pump::{Curve, Pool, PUMP_PROGRAM, SWAP_PROGRAM};
use crate::step::Step;
use crate::token;

const TRADE_ACCOUNTS: usize = 17;
/// A trade worth less is skipped. pump.fun would refuse one that rounds to nothing, and fail the step.
const DUST_LAMPORTS: u64 = 1_000;

/// One of the two programs' trades. Accounts are given by their place among the 17.
struct Venue {
    program: Pubkey,
    buy: [u8; 8],
    sell: [u8; 8],
    market: usize,
    /// The user, their coin account and their wrapped SOL account.
    user: [usize; 3],
    /// The most that one step trades, in basis points of the reserves.
    ///
    /// A decision is public before its step. Trading around a step of k basis points gains about 2k on
    /// the amount used, and pays the fee twice. So k stays within the least fee that the trader cannot get back.
    depth_bps: u16,
}

const CURVE: Venue = Venue {
    program: PUMP_PROGRAM,
    buy: [0xe1, 0xf7, 0x50, 0x1e, 0xd5, 0xb3, 0x84, 0x88], // buy_exact_quote_in_v3
    sell: [0x1c, 0x92, 0xde, 0x77, 0x26, 0xc4, 0x69, 0xd5], // sell_v3
    market: 5,
    user: [8, 9, 10],
    depth_bps: 75, // pump.fun keeps 95
};

const POOL: Venue = Venue {
    program: SWAP_PROGRAM,
    buy: [0xc2, 0xab, 0x1c, 0x46, 0x68, 0x4d, 0x5b, 0x2f], // buy_exact_quote_in_v2
    sell: [0x5d, 0xf6, 0x82, 0x3c, 0xe7, 0xe9, 0x40, 0xb2], // sell_v2
    market: 0,
    user: [1, 5, 6],
    depth_bps: 10, // the lowest tier charges 30, of which a liquidity provider gets 20 back
};
const POOL_COIN_VAULT: usize = 7;
const POOL_SOL_VAULT: usize = 8;

/// The checked curve or pool, and how much more this step may trade there.
pub(crate) struct Market {
    venue: &'static Venue,
    room: Amounts,
    /// The coins that [`DUST_LAMPORTS`] would buy.
    dust_coins: u64,
}

impl Step<'_, '_> {
    /// The most lamports that [`Step::buy`] would spend now, under the caps and the market's depth.
    pub fn max_buy(&mut self) -> Result<u64> {
        Ok(self.allowance().sol.min(self.market()?.room.sol))
    }

    /// The most coins that [`Step::sell`] would sell now.
    pub fn max_sell(&mut self) -> Result<u64> {
        Ok(self.allowance().coin.min(self.market()?.room.coin))
    }

    /// Spends up to `lamports`, fees included, and returns the coins bought. It needs `swapAccounts`.
    pub fn buy(&mut self, lamports: u64) -> Result<u64> {
        let lamports = lamports.min(self.max_buy()?);
        if lamports < DUST_LAMPORTS {
            return Ok(0);
        }
        let market = self.market()?;
        market.room.sol -= lamports;
        let venue = market.venue;
        if venue.program == SWAP_PROGRAM {
            self.wrap_for(lamports)?;
        } else {
            self.unwrap_for(lamports)?;
        }
        let before = self.balance();
        self.trade(venue.program, venue.buy, lamports)?;
        Ok(self.balance().above(before).coin)
    }

    /// Sells up to `coins`, and returns the lamports that they fetched. It needs `swapAccounts`.
    pub fn sell(&mut self, coins: u64) -> Result<u64> {
        let coins = coins.min(self.max_sell()?);
        if coins <= self.market()?.dust_coins {
            return Ok(0);
        }
        let market = self.market()?;
        market.room.coin -= coins;
        let venue = market.venue;
        let before = self.balance();
        self.trade(venue.program, venue.sell, coins)?;
        Ok(self.balance().above(before).sol)
    }

    /// Accounts past the 17 go along, for whatever pump.fun appends later.
    fn trade(&mut self, program_id: Pubkey, discriminator: [u8; 8], amount: u64) -> Result<()> {
        // A least output worked out from the reserves of this very instant would protect nothing.
        let data = [discriminator, amount.to_le_bytes(), 1u64.to_le_bytes()].concat();
        let accounts = self.swap_accounts.iter().map(|account| AccountMeta {
            pubkey: *account.key,
            is_signer: account.is_signer,
            is_writable: account.is_writable,
        });
        self.invoke(&Instruction { program_id, accounts: accounts.collect(), data })
    }

    fn wrap_for(&mut self, lamports: u64) -> Result<()> {
        let wsol = self.accounts.pot_wsol;
        let lacking = || lamports.saturating_sub(token::amount(wsol));
        if lacking() > 0 {
            // Lamports that were sent to the account and never synced may be all that the pot has.
            self.unwrap_for(lacking())?;
            self.pay(*wsol.key, lacking())?;
            self.invoke(&token::sync_native(*wsol.key))?;
        }
        Ok(())
    }

    fn market(&mut self) -> Result<&mut Market> {
        let market = match self.market.take() {
            Some(market) => market,
            None => {
                require!(self.swap_accounts.len() >= TRADE_ACCOUNTS, ScriptError::MissingSwapAccounts);
                self.read_market().ok_or(ScriptError::WrongSwapAccounts)?
            }
        };
        Ok(self.market.insert(market))
    }

    /// Checks what sizes the trade and who it is for. The program that is called checks the rest.
    fn read_market(&self) -> Option<Market> {
        let (given, pot) = (self.swap_accounts, &self.accounts);
        let (venue, sol, coin) = if let Some(curve) = Curve::read(&given[CURVE.market], pot.mint.key) {
            (&CURVE, curve.virtual_sol, curve.virtual_tokens)
        } else {
            let pool = Pool::read(&given[POOL.market], pot.mint.key)?;
            let (coin_vault, sol_vault) = (&given[POOL_COIN_VAULT], &given[POOL_SOL_VAULT]);
            if *coin_vault.key != pool.coin_vault || *sol_vault.key != pool.sol_vault {
                return None;
            }
            let sol = i128::from(token::amount(sol_vault)).checked_add(pool.virtual_sol)?;
            (&POOL, sol.try_into().ok()?, token::amount(coin_vault))
        };
        let for_the_pot =
            venue.user.map(|at| given[at].key) == [pot.pot.key, pot.pot_coin.key, pot.pot_wsol.key];
        // A migrated curve has no reserves. Taking it would let a stranger spend a decision on nothing.
        let dust_coins = coin.checked_div(sol / DUST_LAMPORTS)?;
        let room = Amounts { sol: share(sol, venue.depth_bps), coin: share(coin, venue.depth_bps) };
        for_the_pot.then_some(Market { venue, room, dust_coins })
    }
}
