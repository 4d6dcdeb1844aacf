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

/// Whether `program` derives `address` from `seeds`, with any bump.
///
/// A try costs a tenth of `find_program_address`'s. Use it only for an account that `program` must have signed
/// for or created, since that already rules out every bump but its own.
pub fn is_derived(address: &Pubkey, seeds: &[&[u8]], program: &Pubkey) -> bool {
    let prefix = seeds.concat();
    (0..=u8::MAX).rev().any(|bump| {
        hashv(&[&prefix, &[bump], program.as_ref(), b"ProgramDerivedAddress"]).to_bytes()
            == address.to_bytes()
    })
}
