use anchor_lang::prelude::*;
use solana_sha256_hasher::hashv;

/// Each operator deploys their own companion program, so its address is an input of the build.
pub const COMPANION_PROGRAM: Pubkey =
    address_or(option_env!("COMPANION_PROGRAM_ID"), "Companion1111111111111111111111111111111111");

pub const POT_SEED: &[u8] = b"pot";
pub const STATE_SEED: &[u8] = b"script-state";

pub const fn address_or(given: Option<&str>, local: &str) -> Pubkey {
    Pubkey::from_str_const(match given {
        Some(address) => address,
        None => local,
    })
}

/// Word by word, which costs less than the `memcmp` call that `==` makes.
#[inline(always)]
pub fn same(one: &Pubkey, other: &Pubkey) -> bool {
    let word = |key: &Pubkey, at: usize| bytemuck::pod_read_unaligned::<u64>(&key.as_array()[at..at + 8]);
    [0, 8, 16, 24].iter().all(|&at| word(one, at) == word(other, at))
}

/// Whether `program` derives `address` from two seeds, with any bump.
///
/// A try costs a tenth of `find_program_address`'s. Use it only for an account that `program` must have signed
/// for or created, since that already rules out every bump but its own.
pub fn is_derived(address: &Pubkey, [name, key]: [&[u8]; 2], program: &Pubkey) -> bool {
    (0..=u8::MAX).rev().any(|bump| {
        same(
            &hashv(&[name, key, &[bump], program.as_ref(), b"ProgramDerivedAddress"]).to_bytes().into(),
            address,
        )
    })
}
