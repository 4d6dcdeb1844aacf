import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_of_the_packages_and_the_programs_sources(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as packed:
        names = set(packed.namelist())
    wanted = {
        str(path.relative_to(ROOT / root))
        for root in ("sdk", "keeper", "api", "cli")
        for path in (ROOT / root).glob("tailkeeper*/**/*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    sources = [
        *ROOT.glob("programs/*/src/**/*.rs"),
        *ROOT.glob("programs/*/*.json"),
        *ROOT.glob("programs/*/*.toml"),
    ]
    wanted |= {f"tailkeeper_sdk/bundled/workspace/{path.relative_to(ROOT)}" for path in sources}
    assert {Path(name).suffix for name in wanted} >= {".so", ".json", ".html", ".js", ".rs", ".lock", ".ll"}
    assert wanted - names == set()
    assert [name for name in names if "/target/" in name or name.endswith("keypair.json")] == []
