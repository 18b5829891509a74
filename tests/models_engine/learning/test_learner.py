import numpy as np
import pytest

from models_engine.learning import BAD_DATA, MODELS, Learner, Records
from models_engine.learning.replay import replay
from tests.models_engine.learning.streams import PLENTY, error, observe, play, records, simulate, started, teach

RUNS = [(1, 205), (2, 103), (1, 151), (3, 122), (2, 94), (1, 180), (3, 85), (1, 110), (2, 150)]


@pytest.fixture
def taught():
    values, truth = simulate(RUNS)
    learner, rows = started(values, 700), np.arange(25, 700, 25)
    teach(learner, values, rows, truth[rows], kind="recheck")
    return learner, values, truth


def test_it_beats_the_published_method_on_an_ordered_stream():
    values, truth = simulate(RUNS, apart=3)
    published = error(truth, play(values, truth, model="naive-bayes", strategy="alternating"))
    assert error(truth, play(values, truth)) < published / 2


def test_it_learns_that_a_shuffled_stream_does_not_persist():
    values, truth = simulate(RUNS, apart=6)
    order = np.random.default_rng(0).permutation(len(truth))
    assert error(truth[order], play(values[order], truth[order])) < 0.03


@pytest.mark.parametrize("seed", range(2))
def test_one_wrong_label_in_ten_does_not_wreck_it(seed):
    values, truth = simulate(RUNS, seed=seed)
    answers = np.where(np.random.default_rng(seed).random(len(truth)) < 0.1, truth % 3 + 1, truth)
    assert error(truth, play(values, answers, percent=5)) < 0.15


@pytest.mark.parametrize("shuffled", [False, True])
def test_it_works_with_three_values_in_ten_missing(shuffled):
    values, truth = simulate(RUNS, apart=8)
    random = np.random.default_rng(1)
    values = values @ random.normal(size=(6, 8)) + random.normal(size=(len(truth), 8))
    values[random.random(values.shape) < 0.3] = np.nan
    order = random.permutation(len(truth)) if shuffled else np.arange(len(truth))
    assert error(truth[order], play(values[order], truth[order], percent=3)) < 0.1


@pytest.mark.parametrize("settings", [{}, {"model": "naive-bayes", "strategy": "alternating"}])
def test_states_do_not_depend_on_units(settings):
    values, truth = simulate(RUNS[:4])
    converted = values * [1e-3, 1e9, 1e-9, 1, 1, 1] + [1e9, 0, 0, 0, 0, 0]
    assert np.array_equal(
        play(values, truth, **settings).scores.states, play(converted, truth, **settings).scores.states
    )


def test_the_model_does_not_depend_on_how_records_are_batched(taught):
    whole, values, _ = taught
    pieces = Learner.from_bytes(whole.to_bytes())
    at_once = observe(whole, values, 700, 1100)
    by_seven = [observe(pieces, values, start, min(start + 7, 1100)).states for start in range(700, 1100, 7)]
    assert np.mean(np.concatenate(by_seven) == at_once.states) > 0.99
    first, second = (observe(learner, values, 1100, 1200) for learner in (whole, pieces))
    assert first.probabilities == pytest.approx(second.probabilities)
    assert first.novelties == pytest.approx(second.novelties)


@pytest.mark.parametrize("model", MODELS)
def test_unlearning_a_label_restores_the_model(model):
    values, truth = simulate(RUNS)
    learner, rows = started(values, 400, model=model), np.arange(400)
    teach(learner, values, [250, 399], truth[[250, 399]])
    before = learner.revise(records(values, rows), np.zeros_like(rows))
    teach(learner, values, [100, 260], [2, 9])
    teach(learner, values, [100, 260], 0, previous=[2, 9])
    after = learner.revise(records(values, rows), np.zeros_like(rows))
    assert [(profile.state, profile.labels) for profile in learner.profiles()] == [(1, 11), (2, 1)]
    assert after.probabilities == pytest.approx(before.probabilities)
    assert after.novelties == pytest.approx(before.novelties)


def test_a_late_label_corrects_its_neighbours_with_hindsight():
    values, truth = simulate([(1, 300), (2, 200), (1, 300)])
    learner, labels = started(values, 800), np.zeros(800, np.int64)
    teach(learner, values, [400, 700], [2, 1])
    labels[[5, 400, 700]] = 1, 2, 1
    assert np.mean(learner.revise(records(values, np.arange(800)), labels).states == truth) > 0.99


def test_a_wrong_label_is_doubted(taught):
    learner, values, _ = taught
    assert learner.doubts(5) == []
    teach(learner, values, 110, 2)
    assert [(doubt.id, doubt.predicted, doubt.label) for doubt in learner.doubts(5)] == [(111, 1, 2)]


def test_a_check_holds_what_was_said_before_the_label_and_follows_corrections(taught):
    learner, values, _ = taught
    teach(learner, values, 110, 2, kind="uncertain")
    check = learner.checks()[-1]
    assert (check.id, check.kind, check.predicted, check.label) == (111, "uncertain", 1, 2)
    teach(learner, values, 110, 1, previous=2)
    assert learner.checks()[-1].label == 1
    teach(learner, values, 110, 0, previous=1)
    assert 111 not in [check.id for check in learner.checks()]


@pytest.mark.parametrize("record", [260, 10**9])
def test_an_explanation_names_the_state_and_the_deviations(taught, record):
    learner, values, _ = taught
    explanation = learner.explain(values[259], record)
    assert sum(explanation.probabilities.values()) == pytest.approx(1)
    assert explanation.reference == max(explanation.probabilities, key=explanation.probabilities.get) == 2
    assert explanation.deviations == pytest.approx(values[259] - [5, 0, 0, 0, 0, 0], abs=0.7)


@pytest.mark.parametrize("model", MODELS)
def test_bad_data_leaves_no_trace(model):
    values, truth = simulate(RUNS, apart=8)
    values[150] = 1e30
    learner = started(values, 400, model=model)
    teach(learner, values, [150, 220, 250, 280, 399], [1, 2, 2, 2, 1])
    teach(learner, values, 150, BAD_DATA, previous=1)
    scores = observe(learner, values, 400, 680)
    assert np.mean(scores.states[truth[400:680] == 2] == 2) > 0.95
    assert np.mean(scores.novelties[truth[400:680] == 3] > 0.5) > 0.9
    assert learner.profiles()[0].spread.max() < 2


def test_bytes_restore_it_exactly_and_reading_changes_nothing(taught):
    learner, values, _ = taught
    data = learner.to_bytes()
    copy = Learner.from_bytes(data)
    assert copy.requests(PLENTY, [], [], 20) == learner.requests(PLENTY, [], [], 20)
    learner.revise(records(values, np.arange(50)), np.zeros(50, np.int64))
    learner.explain(values[3], 4), learner.doubts(3), learner.checks(), learner.profiles()
    assert learner.to_bytes() == copy.to_bytes() == data
    for each in (learner, copy):
        observe(each, values, 700, 1000)
        teach(each, values, 900, 3)
    assert learner.to_bytes() == copy.to_bytes()


def test_damaged_or_outdated_bytes_are_refused(taught):
    data = taught[0].to_bytes()
    for damaged in (b"", b"junk", data[:-1], data[:500] + b"?" + data[501:], b"\0" + data[1:]):
        with pytest.raises(ValueError, match="damaged, or from another version"):
            Learner.from_bytes(damaged)


def test_a_long_labeled_import_gives_a_small_good_model():
    values, truth = simulate(RUNS * 40, features=8)
    learner = Learner(8)
    for start in range(0, 45_056, 4096):
        observe(learner, values, start, start + 4096)
        teach(learner, values, np.arange(start, start + 4096), truth[start : start + 4096])
    assert len(learner.to_bytes()) < 300_000
    assert sum(profile.labels for profile in learner.profiles()) == 45_056
    assert np.mean(observe(learner, values, 45_056, 48_000).states == truth[45_056:]) > 0.99


def test_a_state_outlives_its_remembered_labels():
    values, _ = simulate([(1, 20_000), (2, 1000)], apart=8)
    learner = started(values, 21_000)
    teach(learner, values, np.arange(20_000, 21_000), 2)
    forgotten = np.setdiff1d(np.arange(20_000, 21_000), learner._known.memory.ids - 1)[0]
    teach(learner, values, np.setdiff1d(np.arange(20_000, 21_000), forgotten), 0, previous=2)
    assert learner.explain(values[20_500], 10**9).reference == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_awkward_streams_give_valid_scores(seed):
    random = np.random.default_rng(seed)
    features, length = random.choice([1, 2, 5]), random.choice([1, 2, 11, 90])
    palette = random.choice([0, 1, -1e30, 1e30, 1e-300, np.nan, np.nan, 3.5], size=random.integers(1, 5))
    values = random.choice(palette, size=(length, features))
    if seed % 3 == 0:
        values[:, 0] = random.normal(size=length)
    truth = random.integers(0, 4, length) if seed % 2 else np.sort(random.integers(1, 4, length))
    times = random.integers(-(10**16), 10**17, length) * (seed % 4 > 0)
    learner = Learner(features, MODELS[seed % 5 == 0], "alternating" if seed % 7 == 0 else "auto")
    arrival = replay(learner, times, values, truth, 10, 100).scores
    revised = learner.revise(Records(np.arange(length) + 1, times, values), np.zeros_like(truth))
    for scores in (arrival, revised):
        shown = np.concatenate([scores.probabilities[scores.states > 0], scores.novelties[scores.states > 0]])
        assert ((shown >= 0) & (shown <= 1)).all()
    learner.doubts(5), learner.profiles(), learner.explain(values[0], 1)


def test_every_one_of_a_hundred_states_can_be_predicted():
    truth = np.repeat(np.arange(1, 101), 5)
    random = np.random.default_rng(0)
    values = random.normal(0, 20, (101, 8))[truth] + random.normal(size=(500, 8))
    learner = Learner(8)
    observe(learner, values, 0, 500)
    teach(learner, values, np.arange(500), truth)
    assert np.mean(learner.classify(values)[0].argmax(axis=1) + 1 == truth) > 0.99
