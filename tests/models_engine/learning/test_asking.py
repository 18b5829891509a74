import numpy as np
import pytest

from models_engine.learning import BAD_DATA, CANNOT_TELL, MODELS, STRATEGIES, Budget, Learner
from tests.models_engine.learning.streams import PLENTY, error, observe, play, records, simulate, started, teach


def events(requests):
    return [request for request in requests if request.kind != "routine"]


@pytest.fixture
def event():
    values, _ = simulate([(1, 300), (2, 200)], apart=9)
    learner = started(values)
    teach(learner, values, 290, 1)
    observe(learner, values, 300, 350)
    return learner, values


def test_the_first_request_is_one_typical_record():
    values, _ = simulate([(1, 80), (2, 20)], apart=20)
    learner = Learner(6)
    assert learner.requests(PLENTY, [], [], 20) == []
    observe(learner, values, 0, 100)
    [first] = learner.requests(PLENTY, [], [], 20)
    assert first.kind == "first"
    assert first.id <= 80
    assert learner.requests(PLENTY, [first.id], [], 20) == []
    assert learner.requests(PLENTY, [], [first.id], 20)[0].id != first.id


def test_one_event_raises_one_query_and_its_answer_settles_it(event):
    learner, values = event
    [request] = events(learner.requests(PLENTY, [], [], 20))
    assert request.id > 300
    teach(learner, values, request.id - 1, 2, kind=request.kind)
    assert events(learner.requests(PLENTY, [], [], 20)) == []


def test_a_leased_record_stands_for_its_event_and_a_late_answer_is_used(event):
    learner, values = event
    [request] = events(learner.requests(PLENTY, [], [], 20))
    observe(learner, values, 350, 380)
    assert events(learner.requests(PLENTY, [request.id], [], 20)) == []
    observe(learner, values, 380, 480)
    teach(learner, values, request.id - 1, 2, kind=request.kind)
    assert set(observe(learner, values, 480, 500).states) == {2}


@pytest.mark.parametrize("answer", [CANNOT_TELL, BAD_DATA])
def test_near_copies_of_an_unanswerable_record_are_not_asked_straight_away(event, answer):
    learner, values = event
    teach(learner, values, 349, answer, kind="unfamiliar")
    observe(learner, values, 350, 360)
    assert events(learner.requests(PLENTY, [], [], 20)) == []


def test_an_event_that_passed_without_budget_is_asked_later():
    values, _ = simulate([(1, 5000), (2, 30), (1, 30_000)], apart=12)
    asked = [request.id for request in started(values, len(values)).requests(PLENTY, [], [], 20)]
    assert sum(5000 < record <= 5030 for record in asked) == 1


def test_a_quiet_stream_saves_most_of_its_budget():
    values, truth = simulate([(1, 4000)])
    assert sum(query.raised_at > 2000 for query in play(values, truth, percent=5).queries) < 100 / 3


def test_single_ordinary_records_leave_the_queue_alone():
    values, _ = simulate([(1, 500)])
    learner, queues = started(values, 400), set()
    for row in range(400, 500):
        observe(learner, values, row, row + 1)
        queues.add(tuple(learner.requests(PLENTY, [], [], 20)))
    assert len(queues) <= 6


@pytest.mark.parametrize("length", [150, 25_000])
def test_a_few_queries_find_the_stages_of_an_imported_file(length):
    values, truth = simulate([(state, length) for state in (1, 2, 3, 4)], apart=9)
    learner, labels = Learner(6), np.zeros_like(truth)
    for start in range(0, len(truth), 4096):
        observe(learner, values, start, min(start + 4096, len(truth)))
    for spent in range(5):
        for request in learner.requests(Budget(5 - spent, 0.01), [], [], 1):
            labels[request.id - 1] = truth[request.id - 1]
            teach(learner, values, request.id - 1, labels[request.id - 1], kind=request.kind)
    rows = np.arange(0, len(truth), 1 + len(truth) // 2000)
    assert np.mean(learner.revise(records(values, rows), labels[rows]).states == truth[rows]) > 0.99


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_model_learns_with_every_strategy(model, strategy):
    values, truth = simulate([(1, 100), (2, 100), (1, 100), (2, 100)], apart=8)
    played = play(values, truth, percent=4, model=model, strategy=strategy)
    assert np.mean(played.scores.states[300:] == 2) > 0.9 or strategy == "entropy"
    assert error(truth, played) < 0.7
    assert len({query.row for query in played.queries}) == len(played.queries) <= 16
    assert strategy == "auto" or len(played.queries) == 16


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_plain_strategies_fill_the_budget_with_free_records(strategy):
    values, _ = simulate([(1, 20)])
    learner = started(values, 20, strategy=strategy)
    assert len(learner.requests(Budget(3, None), [], [], 20)) == 3
    assert sorted(request.id for request in learner.requests(PLENTY, [11], [12], 20)) == list(range(13, 21))


def test_the_last_label_of_a_slow_budget_goes_to_a_drift_into_the_unfamiliar():
    values, _ = simulate([(1, 6000)])
    values[:, 0] += np.linspace(0, 10, len(values))
    [request] = started(values, 6000).requests(Budget(1, 1e-6), [], [], 20)
    assert request.kind == "unfamiliar"


def test_white_noise_under_one_dominant_state_is_not_taken_for_a_shuffled_stream():
    values, truth = simulate([(1, 3000), (2, 12), (1, 3000), (3, 30)], features=4, apart=4)
    learner, rows = started(values, 6012), np.append(np.arange(100, 6000, 200), 3005)
    teach(learner, values, rows, truth[rows])
    observe(learner, values, 6012, 6042)
    assert learner.requests(Budget(3, 0.02), [], [], 20)[0].id > 6012


def test_a_lasting_shift_of_a_shuffled_stream_raises_a_query():
    values, truth = simulate([(1, 300), (2, 300)], apart=8)
    order = np.random.default_rng(0).permutation(600)
    values, truth, learner = values[order], truth[order], Learner(6)
    values[590:, 3] += 8
    observe(learner, values, 0, 590)
    teach(learner, values, np.arange(60), truth[:60])
    observe(learner, values, 590, 600)
    assert learner.requests(Budget(1, 0.02), [], [], 20)[0].id > 590
