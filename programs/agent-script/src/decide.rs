use std::io;

use anchor_lang::prelude::*;

use crate::addresses::same;
use crate::errors::ScriptError;
use crate::state::{self, Tail};

pub const DISCRIMINATOR: [u8; 8] = [0x7b, 0x7d, 0xb8, 0x7d, 0xf9, 0x2b, 0x71, 0x0f];
pub const MAX_LIFE_SECS: u64 = 600;
/// So that one decision cannot use up every later `seq`.
pub const MAX_SEQ_JUMP: u32 = 65_536;

/// Packed, so that it can be read where it lies. Its bytes are also its Borsh encoding.
#[zero_copy]
#[repr(C, packed)]
pub struct Decision {
    pub option: u8,
    /// The size level, from 0.
    pub size: u8,
    /// Unix seconds.
    pub until: i64,
    pub seq: u32,
    /// Basis points.
    pub confidence: u16,
    /// SHA-256 of the decision's record.
    pub record_hash: [u8; 32],
    /// Lamports.
    pub bill: u32,
}

impl AnchorSerialize for Decision {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        writer.write_all(bytemuck::bytes_of(self))
    }
}

impl AnchorDeserialize for Decision {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        <[u8; size_of::<Self>()]>::deserialize_reader(reader).map(bytemuck::cast)
    }
}

/// The rule, over bytes. It writes the tail and nothing else, or nothing at all.
#[inline(always)]
fn write(
    data: &mut [u8],
    signer: &Pubkey,
    mint: &Pubkey,
    decision: &Decision,
    now: i64,
) -> core::result::Result<(), ScriptError> {
    let state = state::parts(data).ok_or(ScriptError::WrongState)?;
    let &Decision { option, size, until, seq, confidence, record_hash, bill } = decision;
    if *state.discriminator != state::DISCRIMINATOR || !same(&state.header.mint, mint) {
        return Err(ScriptError::WrongState);
    }
    if !same(&state.header.agent, signer) {
        return Err(ScriptError::NotTheAgentKey);
    }
    if seq <= state.tail.seq {
        return Err(ScriptError::StaleDecision);
    }
    if seq - state.tail.seq > MAX_SEQ_JUMP {
        return Err(ScriptError::SeqTooFar);
    }
    if until < now {
        return Err(ScriptError::UntilPassed);
    }
    if until.abs_diff(now) > MAX_LIFE_SECS {
        return Err(ScriptError::UntilTooFar);
    }
    let (mark, version, reserved) = (state::STANDING, state::VERSION, [0; 2]);
    *state.tail = Tail {
        mark,
        version,
        option,
        size,
        bill,
        until,
        decided_at: now,
        seq,
        confidence,
        reserved,
        record_hash,
    };
    Ok(())
}

/// Anchor's handler. [`shortcut`] leaves it the refusals, which it logs by name.
pub fn handle(agent: &Signer, mint: &AccountInfo, state: &AccountInfo, decision: &Decision) -> Result<()> {
    let now = Clock::get()?.unix_timestamp;
    Ok(write(&mut state.try_borrow_mut_data()?, agent.key, mint.key, decision, now)?)
}

/// An account as the runtime lays it out. Its data follows, then room to grow and a rent epoch.
#[repr(C)]
struct RawAccount {
    /// The low byte is 0xFF, unless the account repeats an earlier one and nothing else follows.
    marker_and_signer: u16,
    flags: [u8; 6],
    key: Pubkey,
    owner: Pubkey,
    lamports: u64,
    data_len: usize,
}

/// The instruction's data, which follows the last account.
#[repr(C)]
struct RawCall {
    len: usize,
    discriminator: [u8; 8],
    decision: Decision,
}

const UNIQUE: u8 = 0xFF;
const UNIQUE_SIGNER: u16 = 0x01FF;

const fn span(data_len: usize) -> usize {
    use anchor_lang::solana_program::entrypoint::MAX_PERMITTED_DATA_INCREASE;
    data_len.wrapping_add(size_of::<RawAccount>() + MAX_PERMITTED_DATA_INCREASE + 8 + 7) & !7
}

/// Runs a well-formed `decide` straight from the runtime's input. False means that nothing was changed.
///
/// It need not check that the state is this program's and writable: the runtime fails the write otherwise.
///
/// # Safety
/// `input` is the entrypoint's argument.
#[inline(always)]
pub unsafe fn shortcut<const STATE_BYTES: usize>(input: *mut u8) -> bool {
    let agent = input.add(8).cast::<RawAccount>();
    if *input.cast::<u64>() != 3 || (*agent).marker_and_signer != UNIQUE_SIGNER || (*agent).data_len != 0 {
        return false;
    }
    let mint = agent.byte_add(span(0));
    if *mint.cast::<u8>() != UNIQUE {
        return false;
    }
    let state = mint.byte_add(span((*mint).data_len));
    if *state.cast::<u8>() != UNIQUE || (*state).data_len != STATE_BYTES {
        return false;
    }
    let call = state.byte_add(span(STATE_BYTES)).cast::<RawCall>();
    if (*call).len != DISCRIMINATOR.len() + size_of::<Decision>() || (*call).discriminator != DISCRIMINATOR {
        return false;
    }
    let Ok(clock) = Clock::get() else {
        return false;
    };
    let data = &mut *state.add(1).cast::<[u8; STATE_BYTES]>();
    write(data, &(*agent).key, &(*mint).key, &(*call).decision, clock.unix_timestamp).is_ok()
}
