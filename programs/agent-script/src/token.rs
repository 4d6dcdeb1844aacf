//! The few token instructions and fields that a pot needs. Both token programs share them.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::system_program;

use crate::addresses::same;

pub const TOKEN_PROGRAM: Pubkey = pubkey!("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
pub const TOKEN_2022_PROGRAM: Pubkey = pubkey!("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb");
pub const ATA_PROGRAM: Pubkey = pubkey!("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
pub const WSOL: Pubkey = pubkey!("So11111111111111111111111111111111111111112");

const CREATE_IDEMPOTENT: u8 = 1;
const BURN: u8 = 8;
const CLOSE_ACCOUNT: u8 = 9;
const TRANSFER_CHECKED: u8 = 12;
const SYNC_NATIVE: u8 = 17;
const INITIALIZED: u8 = 1;
const COIN_DECIMALS: u8 = 6;

#[repr(C, packed)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct TokenAccount {
    pub mint: Pubkey,
    pub owner: Pubkey,
    pub amount: u64,
    has_delegate: u32,
    delegate: Pubkey,
    state: u8,
    native_reserve: [u8; 12],
    delegated_amount: u64,
    has_close_authority: u32,
    close_authority: Pubkey,
}

const _: () = assert!(size_of::<TokenAccount>() == 165);

impl TokenAccount {
    /// None unless `account` is `program`'s, holds `mint`, and is not frozen.
    pub fn read(account: &AccountInfo, program: &Pubkey, mint: &Pubkey) -> Option<Self> {
        let data = account.try_borrow_data().ok()?;
        let token: &Self = bytemuck::from_bytes(data.get(..size_of::<Self>())?);
        (same(account.owner, program) && same(&token.mint, mint) && token.state == INITIALIZED)
            .then_some(*token)
    }

    /// Whether `owner`, and nobody else, can move or close it.
    pub fn answers_only_to(&self, owner: &Pubkey) -> bool {
        same(&self.owner, owner) && self.has_delegate == 0 && self.has_close_authority == 0
    }
}

/// The amount in a token account, or 0 if there is none.
pub fn amount(account: &AccountInfo) -> u64 {
    let at = core::mem::offset_of!(TokenAccount, amount);
    account.data.borrow().get(at..at + 8).map_or(0, bytemuck::pod_read_unaligned)
}

pub fn associated(owner: &Pubkey, mint: &Pubkey, program: &Pubkey) -> Pubkey {
    Pubkey::find_program_address(&[owner.as_ref(), program.as_ref(), mint.as_ref()], &ATA_PROGRAM).0
}

pub fn create(payer: Pubkey, account: Pubkey, owner: Pubkey, mint: Pubkey, program: Pubkey) -> Instruction {
    let mut accounts = vec![AccountMeta::new(payer, true), writable(account)];
    accounts.extend([owner, mint, system_program::ID, program].map(readonly));
    Instruction { program_id: ATA_PROGRAM, accounts, data: vec![CREATE_IDEMPOTENT] }
}

/// The owner gets its lamports, which unwraps wrapped SOL.
pub fn close(account: Pubkey, owner: Pubkey, program: Pubkey) -> Instruction {
    let accounts = vec![writable(account), writable(owner), signer(owner)];
    Instruction { program_id: program, accounts, data: vec![CLOSE_ACCOUNT] }
}

pub fn sync_native(account: Pubkey) -> Instruction {
    Instruction { program_id: TOKEN_PROGRAM, accounts: vec![writable(account)], data: vec![SYNC_NATIVE] }
}

pub fn burn(account: Pubkey, mint: Pubkey, owner: Pubkey, amount: u64) -> Instruction {
    let accounts = vec![writable(account), writable(mint), signer(owner)];
    let data = [&[BURN][..], &amount.to_le_bytes()].concat();
    Instruction { program_id: TOKEN_2022_PROGRAM, accounts, data }
}

pub fn transfer(from: Pubkey, to: Pubkey, mint: Pubkey, owner: Pubkey, amount: u64) -> Instruction {
    let accounts = vec![writable(from), readonly(mint), writable(to), signer(owner)];
    let data = [&[TRANSFER_CHECKED][..], &amount.to_le_bytes(), &[COIN_DECIMALS]].concat();
    Instruction { program_id: TOKEN_2022_PROGRAM, accounts, data }
}

/// The system program's transfer, without the encoder that its own crate would link in.
pub fn pay(from: Pubkey, to: Pubkey, lamports: u64) -> Instruction {
    let accounts = vec![AccountMeta::new(from, true), writable(to)];
    let data = [&2u32.to_le_bytes()[..], &lamports.to_le_bytes()].concat();
    Instruction { program_id: system_program::ID, accounts, data }
}

pub(crate) fn readonly(address: Pubkey) -> AccountMeta {
    AccountMeta::new_readonly(address, false)
}

pub(crate) fn writable(address: Pubkey) -> AccountMeta {
    AccountMeta::new(address, false)
}

fn signer(address: Pubkey) -> AccountMeta {
    AccountMeta::new_readonly(address, true)
}
