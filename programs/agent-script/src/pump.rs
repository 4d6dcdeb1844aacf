//! pump.fun's curve and PumpSwap's pool, read by prefix: both accounts grow as those programs are upgraded.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::system_program;
use bytemuck::{Pod, Zeroable};

use crate::addresses::is_derived;
use crate::token::{readonly, writable, WSOL};

pub const PUMP_PROGRAM: Pubkey = pubkey!("6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P");
pub const SWAP_PROGRAM: Pubkey = pubkey!("pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA");

const INIT_USER_VOLUME_ACCUMULATOR: [u8; 8] = [0x5e, 0x06, 0xca, 0x73, 0xff, 0x60, 0xe8, 0xb7];

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Curve {
    discriminator: [u8; 8],
    pub virtual_tokens: u64,
    pub virtual_sol: u64,
    real_reserves_and_supply: [u64; 3],
    complete: u8,
    pub creator: Pubkey,
    mayhem: u8,
    cashback: u8,
    quote_mint: Pubkey,
    creator_fee_bps: u64,
    can_edit_creator_fee: u8,
    holder_reward: u8,
}

impl Curve {
    /// None unless `account` is the curve of `mint`.
    pub fn read(account: &AccountInfo, mint: &Pubkey) -> Option<Self> {
        let curve = prefix(account, &PUMP_PROGRAM)?;
        is_derived(account.key, [b"bonding-curve", mint.as_ref()], &PUMP_PROGRAM).then_some(curve)
    }

    /// Quoted in SOL, with creator fees that go to its creator.
    pub fn is_ordinary(&self) -> bool {
        [self.mayhem, self.cashback, self.holder_reward] == [0; 3]
            && [Pubkey::default(), WSOL].contains(&self.quote_mint)
    }
}

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Pool {
    discriminator: [u8; 8],
    bump: u8,
    index: u16,
    authority: Pubkey,
    mints: [Pubkey; 3],
    pub coin_vault: Pubkey,
    pub sol_vault: Pubkey,
    lp_supply: u64,
    coin_creator: Pubkey,
    flags: [u8; 2],
    /// Lamports that the pool prices against beyond its vault's. It may be negative.
    pub virtual_sol: i128,
}

impl Pool {
    /// None unless `account` is the pool that `mint` graduated to. Anyone can open others.
    pub fn read(account: &AccountInfo, mint: &Pubkey) -> Option<Self> {
        let pool: Self = prefix(account, &SWAP_PROGRAM)?;
        // Seeds are hashed end to end, so the pool's five can be given as two. Its index is 0.
        let keys = [pool.authority, *mint, WSOL];
        let canonical = is_derived(&pool.authority, [b"pool-authority", mint.as_ref()], &PUMP_PROGRAM)
            && is_derived(account.key, [b"pool\0\0", bytemuck::bytes_of(&keys)], &SWAP_PROGRAM);
        canonical.then_some(pool)
    }
}

fn prefix<T: Pod>(account: &AccountInfo, program: &Pubkey) -> Option<T> {
    let data = account.try_borrow_data().ok().filter(|_| account.owner == program)?;
    data.get(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
}

/// Either program would otherwise charge this account's rent to the user's first trade.
pub fn create_volume_accumulator(
    program: Pubkey,
    payer: Pubkey,
    user: Pubkey,
    accumulator: Pubkey,
    event_authority: Pubkey,
) -> Instruction {
    let mut accounts = vec![AccountMeta::new(payer, true), readonly(user), writable(accumulator)];
    accounts.extend([system_program::ID, event_authority, program].map(readonly));
    Instruction { program_id: program, accounts, data: INIT_USER_VOLUME_ACCUMULATOR.to_vec() }
}
