import pytest
from solders.pubkey import Pubkey

from tailkeeper_sdk.bundled import COMPANION, STARTER
from tailkeeper_sdk.companion import admin
from tailkeeper_sdk.companion.accounts import MAX_STATE_BYTES, AgentKey, Approval, Config, Roles
from tailkeeper_sdk.companion.addresses import approval_address
from tailkeeper_sdk.companion.caps import Caps
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.errors import BadData
from tailkeeper_sdk.localnet.genesis import place_program
from tests.programs.svm import Refused, compiled, refused, swapped
from tests.programs.world import PROGRAM, START, World


def test_only_the_upgrade_authority_writes_the_config_and_only_once():
    world = World(initialize=False)

    def initialize(authority):
        world.send(admin.initialize(PROGRAM, authority=authority, roles=world.roles, agent=world.agent))

    with refused("NotTheUpgradeAuthority"):
        initialize(world.stranger)
    initialize(world.admin)
    assert world.config == Config(world.roles, (AgentKey(world.agent, world.svm.get_clock().slot),))
    with pytest.raises(Refused, match="already in use"):
        initialize(world.admin)


def test_a_strangers_own_program_does_not_make_them_the_upgrade_authority():
    world = World(initialize=False)
    place_program(world.svm, STARTER.id, STARTER.binary, world.stranger)
    call = admin.initialize(PROGRAM, authority=world.stranger, roles=world.roles, agent=world.agent)
    with refused("NotAProgram"):
        world.send(swapped(call, program_data_address(PROGRAM), program_data_address(STARTER.id)))


def test_only_the_admin_administers(world):
    script, stranger = world.approve(), world.stranger
    place_program(world.svm, world.key("other"), STARTER.binary)
    for call in (
        admin.set_roles(PROGRAM, admin=stranger, roles=world.roles),
        admin.replace_agent(PROGRAM, admin=stranger, agent=stranger),
        admin.approve(PROGRAM, admin=stranger, script=world.key("other"), terms=world.terms(STARTER.binary)),
        admin.set_revoked(PROGRAM, admin=stranger, script=script, revoked=True),
    ):
        with refused("NotTheAdmin"):
            world.send(call)


def test_the_admin_can_hand_over(world):
    roles = Roles(world.stranger, world.whale, world.builder)
    world.send(admin.set_roles(PROGRAM, admin=world.admin, roles=roles))
    assert world.config.roles == roles
    with refused("NotTheAdmin"):
        world.replace_agent("second agent")


def test_every_past_agent_key_is_kept_and_none_returns(world, coin):
    published = list(world.config.agent_keys)
    for n in range(40):
        world.wait(1)
        world.replace_agent(f"agent {n}")
        published.append(AgentKey(world.agent, world.svm.get_clock().slot))
    assert list(world.config.agent_keys) == published
    for key in (published[0].key, world.agent, Pubkey.default()):
        with refused("AgentKeyUsed"):
            world.send(admin.replace_agent(PROGRAM, admin=world.admin, agent=key))
    coin.step()
    assert coin.state.agent == world.config.agent == world.agent


def test_an_approval_keeps_its_terms(world):
    changes = {
        "rules_hash": b"r" * 32,
        "holders_per_step": 4,
        "holder_min_balance": 7,
        "mint_writable": False,
    }
    script = world.approve(**changes)

    def approval():
        return Approval.from_bytes(world.data(approval_address(PROGRAM, script)))

    assert approval() == Approval(script, world.terms(STARTER.binary, **changes), START, None)
    with pytest.raises(Refused, match="already in use"):
        world.approve()
    with refused("NotRevoked"):
        world.revoke(script, revoked=False)
    world.wait(5)
    world.revoke(script)
    with refused("Revoked"):
        world.revoke(script)
    assert approval().revoked_at == START + 5
    world.revoke(script, revoked=False)
    assert approval().revoked_at is None


def test_an_upgradeable_script_cannot_be_approved(world):
    place_program(world.svm, STARTER.id, STARTER.binary, world.builder)
    call = admin.approve(PROGRAM, admin=world.admin, script=STARTER.id, terms=world.terms(STARTER.binary))
    with refused("ScriptIsUpgradeable"):
        world.send(call)
    place_program(world.svm, world.key("final"), STARTER.binary)
    with refused("NotAProgram"):
        world.send(swapped(call, program_data_address(STARTER.id), program_data_address(world.key("final"))))


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"binary_hash": bytes(32)}, "WrongBinary"),
        ({"binary_len": len(STARTER.binary) - 1}, "WrongBinary"),
        ({"binary_len": 2**32 - 1}, "WrongBinary"),
        ({"caps": Caps(0, 100)}, "InvalidCaps"),
        ({"caps": Caps(101, 100)}, "InvalidCaps"),
        ({"caps": Caps(100, 10_001)}, "InvalidCaps"),
        ({"builder_bps": 10_001}, "InvalidShare"),
        ({"state_bytes": MAX_STATE_BYTES + 1}, "StateTooLarge"),
    ],
)
def test_bad_terms_are_refused(world, changes, error):
    with refused(error):
        world.approve(**changes)


def test_a_deployment_shows_who_can_upgrade_it_and_what_it_runs(world):
    def deployment(program):
        return Deployment.from_bytes(world.data(program_data_address(program)))

    terms, starter = world.terms(STARTER.binary), deployment(world.approve())
    assert (deployment(PROGRAM).authority, deployment(PROGRAM).binary) == (world.admin, COMPANION.binary)
    assert starter.authority is None
    assert starter.is_binary_of(terms)
    assert Deployment(0, None, STARTER.binary + bytes(9)).is_binary_of(terms)
    assert not Deployment(0, None, STARTER.binary + b"\1").is_binary_of(terms)
    assert not Deployment(0, None, compiled("trader")).is_binary_of(terms)
    with pytest.raises(BadData, match="not a deployed program"):
        Deployment.from_bytes(world.data(PROGRAM))
