//! Calls its first account with the others and the same data.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::entrypoint::ProgramResult;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke;

anchor_lang::solana_program::entrypoint!(forward);

fn forward(_: &Pubkey, all: &[AccountInfo], data: &[u8]) -> ProgramResult {
    let (program, accounts) = all.split_first().ok_or(ProgramError::NotEnoughAccountKeys)?;
    let accounts = accounts.iter().flat_map(|account| account.to_account_metas(None)).collect();
    invoke(&Instruction { program_id: *program.key, accounts, data: data.to_vec() }, all)
}
