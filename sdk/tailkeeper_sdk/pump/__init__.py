"""pump.fun's bonding curve and PumpSwap, for coins quoted in SOL.

`addresses`, `accounts`, `events` and `maths` read; `curve` and `swap` build each program's instructions.
"""
