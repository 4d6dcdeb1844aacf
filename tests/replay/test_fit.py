import pytest

from tailkeeper.replay.fit import fit
from tailkeeper.replay.options import Options
from tailkeeper.replay.run import replay
from tailkeeper.replay.samples import Samples
from tailkeeper_sdk.errors import BadInput
from tailkeeper_sdk.tape import Outage, Restored
from tests.desks.floor import T0, hot, tape
from tests.replay.tapes import Listed, market


async def sampled(events, options):
    samples = Samples(Listed(events), options.market)
    await samples.collect(options.desk.hunt_interval, lambda _: None)
    return samples


async def test_a_samples_outcome_is_what_the_live_desk_gets():
    events, options = market(1, 80), Options.load(["call_window_min=5", "call_max_per_hour=40"])
    samples, summary = await sampled(events, options), await replay(Listed(events), options)
    by_look = {(sample.at, sample.mint): sample for sample in samples.items}
    assert summary.calls > 15
    for call in summary.called:
        track = samples.outcome(by_look[call.at, call.mint], options.desk.follow_rules)
        bps = track.paper.return_bps
        assert (track.outcome, track.cap) == (call.outcome, call.cap)
        assert (bps and bps / 10_000) == pytest.approx(call.return_after_costs, abs=0.03)


async def test_a_look_whose_call_would_have_met_an_outage_is_no_example():
    options = Options.load(["call_window_min=2"])
    samples = await sampled(tape(hot("AAA"), Outage(T0 + 300), Restored(T0 + 900)), options)
    kept = [each.sample.at - T0 for each in samples.examples(options.desk.follow_rules)]
    assert kept == [38, 58, 78, 98, 118, 138, 158]


async def test_the_fit_learns_a_market_that_the_shipped_score_gets_wrong(tmp_path):
    def backwards(sol):
        return 0.9 if sol < 45 else 0.02

    settings = ["call_window_min=5", "hunt_calibrate=0", "hunt_interval=90"]
    options = Options.load(settings)
    samples = await sampled(market(1, 220, backwards), options)
    fitted = fit(samples.examples(options.desk.follow_rules), options.desk, calls_per_hour=5)
    assert min(fitted.log_loss.values()) < fitted.guess_log_loss
    [chosen] = [bar for bar in fitted.bars if bar.chosen]
    assert chosen.calls_per_hour == pytest.approx(5, abs=0.5)
    (tmp_path / "w.json").write_text(fitted.weights.text())
    later = Listed(market(2, 220, backwards))
    shipped = await replay(later, options)
    refitted = await replay(later, Options.load([*settings, f"hunt_weights={tmp_path / 'w.json'}"]))
    assert refitted.hit_rate > shipped.hit_rate + 0.3


async def test_a_short_tape_is_refused():
    options = Options.load()
    samples = await sampled(market(1, 5), options)
    with pytest.raises(BadInput, match="too short to fit"):
        fit(samples.examples(options.desk.follow_rules), options.desk, 4)
