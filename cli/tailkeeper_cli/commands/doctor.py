from typing import Annotated

from typer import Exit, Option

from tailkeeper_cli.folders import Data, Offline


def doctor(
    data: Data,
    offline: Offline = None,
    alert: Annotated[bool, Option("--alert", help="Also post a test alert to the webhook.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check all that a keeper depends on, and say how to mend it. Exit 1 if anything fails."""
    import msgspec
    import uvloop

    from tailkeeper.operations.folder import Folder
    from tailkeeper_cli.doctor.examine import examine

    findings = uvloop.run(examine(Folder(data, offline), post_alert=alert))
    if as_json:
        print(msgspec.json.encode(findings).decode())
    else:
        for finding in findings:
            print(f"{finding.result.upper():5} {finding.check}: {finding.detail}")
            if finding.mend:
                print(f"      {finding.mend}")
    raise Exit(any(finding.result == "fail" for finding in findings))
