from typing import Annotated

from typer import Option

from tailkeeper_cli.folders import Data, Offline
from tailkeeper_sdk.errors import BadInput


def deploy(
    data: Data,
    offline: Offline = None,
    replace_agent: Annotated[
        bool, Option("--replace-agent", help="Retire the agent key, and publish a new one.")
    ] = False,
    payout: Annotated[str | None, Option(metavar="ADDRESS", help="Pay your share of the bills here.")] = None,
    admin_to: Annotated[str | None, Option(metavar="ADDRESS", help="Hand the admin's role over.")] = None,
    upgrade_to: Annotated[
        str | None, Option(metavar="ADDRESS", help="Hand the right to upgrade over.")
    ] = None,
    final: Annotated[bool, Option("--final", help="Give up the right to upgrade, for good.")] = False,
    airdrop: Annotated[
        bool, Option("--airdrop", help="On a test network, first ask its faucet for SOL.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Go ahead without asking.")] = False,
) -> None:
    """Build and deploy your companion program, or change its keys. Run it again to carry on."""
    import uvloop

    from tailkeeper.operations.deployment import Wanted
    from tailkeeper.operations.folder import Folder
    from tailkeeper_cli.deploying import bring_about
    from tailkeeper_sdk.keys import address

    if final and upgrade_to is not None:
        raise BadInput("give --final or --upgrade-to, not both")
    folder = Folder(data, offline)
    payee, admin, upgrade = (
        None if text is None else address(text) for text in (payout, admin_to, upgrade_to)
    )
    wanted = Wanted(folder.key(folder.fee_payer).pubkey(), None, payee, admin, upgrade, final)
    uvloop.run(bring_about(folder, wanted, replace_agent=replace_agent, airdrop=airdrop, confirmed=yes))
