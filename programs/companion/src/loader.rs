use core::cell::Ref;

use anchor_lang::prelude::*;
use anchor_lang::solana_program::bpf_loader_upgradeable;

use crate::errors::CompanionError;

const AUTHORITY_AT: usize = 12;
const BINARY_AT: usize = 45;

/// A program's data account under the upgradeable loader.
pub struct Deployment<'a> {
    pub authority: Option<Pubkey>,
    pub binary: Ref<'a, [u8]>,
}

impl<'a> Deployment<'a> {
    pub fn read(program: &Pubkey, account: &'a AccountInfo) -> Result<Self> {
        require!(
            *account.key == bpf_loader_upgradeable::get_program_data_address(program)
                && *account.owner == bpf_loader_upgradeable::ID
                && account.data_len() > BINARY_AT,
            CompanionError::NotAProgram
        );
        let data = account.try_borrow_data()?;
        let authority = Option::deserialize(&mut &data[AUTHORITY_AT..])?;
        Ok(Self { authority, binary: Ref::map(data, |data| &data[BINARY_AT..]) })
    }
}
