"""The companion program. Each operator deploys their own, so its address comes first, as `program`.

`addresses`, `accounts`, `caps`, `receipts`, `deployment` and `errors` read.
`admin`, `launch`, `step` and `fees` build instructions.
"""
