//! The runtime's input to a program, read where it lies.

use core::slice::{from_raw_parts, from_raw_parts_mut};

use anchor_lang::prelude::*;
use anchor_lang::solana_program::entrypoint::{ProgramResult, MAX_PERMITTED_DATA_INCREASE};

pub(crate) const UNIQUE: u8 = 0xFF;
const REPEAT_BYTES: usize = 8;

/// An account. Its data follows, then room to grow and a rent epoch.
#[repr(C)]
pub(crate) struct RawAccount {
    /// [`UNIQUE`], or the index of an earlier account. Such a repeat ends after [`REPEAT_BYTES`].
    marker: u8,
    is_signer: u8,
    is_writable: u8,
    executable: u8,
    /// Padding, in which `AccountInfo::resize` looks for the length that the data came with.
    first_len: u32,
    pub key: Pubkey,
    owner: Pubkey,
    lamports: u64,
    pub data_len: usize,
}

/// From a unique account to whatever follows it.
pub(crate) const fn span(data_len: usize) -> usize {
    data_len.wrapping_add(size_of::<RawAccount>() + MAX_PERMITTED_DATA_INCREASE + 8 + 7) & !7
}

type Entry = for<'info> fn(&'info Pubkey, &'info [AccountInfo<'info>], &'info [u8]) -> ProgramResult;

/// What Anchor's own entrypoint does, at half its cost for each account.
///
/// # Safety
/// `input` is the entrypoint's argument.
#[inline(never)]
pub unsafe fn through_anchor(input: *mut u8, entry: Entry) -> u64 {
    let count = *input.cast::<usize>();
    let (mut accounts, mut next) = (Vec::<AccountInfo>::with_capacity(count), input.add(8));
    for _ in 0..count {
        if *next == UNIQUE {
            let (raw, data) = (&mut *next.cast::<RawAccount>(), next.add(size_of::<RawAccount>()));
            raw.first_len = raw.data_len as u32;
            next = next.add(span(raw.data_len));
            accounts.push(AccountInfo::new(
                &raw.key,
                raw.is_signer != 0,
                raw.is_writable != 0,
                &mut raw.lamports,
                from_raw_parts_mut(data, raw.data_len),
                &raw.owner,
                raw.executable != 0,
            ));
        } else {
            accounts.push(accounts[usize::from(*next)].clone());
            next = next.add(REPEAT_BYTES);
        }
    }
    let data = from_raw_parts(next.add(8), *next.cast::<usize>());
    let program = &*next.add(8 + data.len()).cast::<Pubkey>();
    // The heap frees nothing, so dropping the accounts would only cost.
    entry(program, accounts.leak(), data).map_or_else(u64::from, |()| 0)
}
