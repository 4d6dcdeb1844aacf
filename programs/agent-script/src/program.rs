/// Declares a script: an Anchor program with `decide` and `companion_step`, which calls `act` to spend a decision.
///
/// `id` is its address on a local chain; `SCRIPT_PROGRAM_ID` in the build's environment replaces it.
#[macro_export]
macro_rules! script {
    (name: $name:ident, id: $id:literal, caps: $caps:expr, state_bytes: $state_bytes:literal, act: $act:path $(,)?) => {
        use $crate::{decide::Decision, interface::StepTerms, state::Header, state::Tail};

        declare_id!($crate::addresses::address_or(option_env!("SCRIPT_PROGRAM_ID"), $id));

        const SCRIPT: $crate::step::Script =
            $crate::step::Script { id: ID_CONST, caps: $caps, state_bytes: $state_bytes, act: $act };

        #[program]
        pub mod $name {
            use super::*;

            /// Writes the agent's decision into the last 64 bytes of the state.
            pub fn decide(ctx: Context<Decide>, decision: Decision) -> Result<()> {
                let Decide { agent, mint, state } = ctx.accounts;
                $crate::decide::handle(agent, mint, state.as_ref(), &decision)
            }

            /// Spends the standing decision, or holds. Only the companion program can call it.
            pub fn companion_step<'info>(
                ctx: Context<'info, CompanionStep<'info>>,
                terms: StepTerms,
            ) -> Result<()> {
                let CompanionStep { pot, mint, state, pot_coin, pot_wsol, treasury, .. } = &*ctx.accounts;
                let Some(choice) = SCRIPT.take_decision(pot, mint.key, state, &terms)? else {
                    return Ok(());
                };
                let (mut all, remaining) = (ctx.accounts.to_account_infos(), ctx.remaining_accounts);
                all.extend_from_slice(remaining);
                let accounts = $crate::step::StepAccounts {
                    pot,
                    mint,
                    state,
                    pot_coin,
                    pot_wsol,
                    treasury,
                    all,
                    remaining,
                };
                SCRIPT.spend(choice, accounts, &terms)
            }
        }

        #[account(zero_copy(unsafe))]
        pub struct ScriptState {
            pub header: Header,
            pub own: [u8; $state_bytes],
            pub tail: Tail,
        }

        #[derive(Accounts)]
        pub struct Decide<'info> {
            pub agent: Signer<'info>,
            /// CHECK: The state's header must name it.
            pub mint: UncheckedAccount<'info>,
            #[account(mut)]
            pub state: AccountLoader<'info, ScriptState>,
        }

        #[derive(Accounts)]
        pub struct CompanionStep<'info> {
            #[account(mut)]
            pub pot: Signer<'info>,
            /// CHECK: The pot and the state must derive from it.
            pub mint: UncheckedAccount<'info>,
            /// CHECK: By its address and its owner. It is blank at the first step.
            #[account(mut)]
            pub state: UncheckedAccount<'info>,
            /// CHECK: By the companion, like all that follow.
            #[account(mut)]
            pub pot_coin: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            #[account(mut)]
            pub pot_wsol: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            #[account(mut)]
            pub treasury: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            pub wsol_mint: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            pub system_program: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            pub token_program: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            pub token_2022_program: UncheckedAccount<'info>,
            /// CHECK: By the companion.
            pub associated_token_program: UncheckedAccount<'info>,
        }

        /// # Safety
        /// Only the runtime calls it. The feature `no-entrypoint` keeps Anchor from declaring its own.
        #[cfg(target_os = "solana")]
        #[no_mangle]
        pub unsafe extern "C" fn entrypoint(input: *mut u8) -> u64 {
            #[inline(never)]
            unsafe fn through_anchor(input: *mut u8) -> u64 {
                let (program, accounts, data) = anchor_lang::solana_program::entrypoint::deserialize(input);
                // The heap frees nothing, so dropping the accounts would only cost.
                entry(program, accounts.leak(), data).map_or_else(u64::from, |()| 0)
            }
            if $crate::decide::shortcut::<{ $crate::state::FIXED_BYTES + $state_bytes }>(input) {
                return 0;
            }
            through_anchor(input)
        }

        anchor_lang::solana_program::entrypoint::custom_heap_default!();
        anchor_lang::solana_program::entrypoint::custom_panic_default!();
    };
}
