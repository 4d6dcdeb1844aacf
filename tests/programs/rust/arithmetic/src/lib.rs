//! Returns the results of 64- and 128-bit operations on two numbers, for a test to compare with Python's.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::entrypoint::ProgramResult;
use anchor_lang::solana_program::program::set_return_data;

anchor_lang::solana_program::entrypoint!(compute);

fn compute(_: &Pubkey, _: &[AccountInfo], data: &[u8]) -> ProgramResult {
    let (a, b) = <(u128, u128)>::try_from_slice(data)?;
    let (x, y) = (a as u64, b as u64);
    let results = [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_mul(b),
        a.checked_mul(b).unwrap_or(0),
        a.checked_div(b).unwrap_or(0),
        a.checked_rem(b).unwrap_or(0),
        a << (y % 128),
        a >> (y % 128),
        u128::from(x) * u128::from(y),
        x.saturating_mul(y).into(),
        x.checked_div(y).unwrap_or(0).into(),
        x.checked_rem(y).unwrap_or(0).into(),
        ((a as i128) < (b as i128)).into(),
        ((x as i64) < (y as i64)).into(),
        // Rent is worked out so.
        u128::from((x as f64 * y as f64) as u64),
    ];
    set_return_data(&results.map(u128::to_le_bytes).concat());
    Ok(())
}
