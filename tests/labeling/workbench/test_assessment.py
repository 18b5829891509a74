import pytest
from scipy import stats

from labeling import learners
from tests.client import readings, settle


def teach(admin, stream, rounds):
    for start in range(0, 10 * rounds, 10):
        admin.push(stream, readings(5, start=start, label="normal") + readings(5, 12, start=start + 5, label="cold"))


def test_too_few_labels_give_no_figure(admin, stream):
    admin.push(stream, readings(3, label="normal"))
    model = admin.get("streams/deck/model/")
    assert (model["accuracy"], model["reliability"]) == (None, None)
    assert [(look["state"], look["labels"]) for look in model["looks"]] == [("normal", 3)]


def test_accuracy_is_the_share_right_with_wilsons_interval(admin, stream):
    teach(admin, stream, 6)
    admin.push(stream, readings(3, 12, start=100, label="normal"))
    stream.refresh_from_db()
    checks = [check for check in learners.current(stream).checks() if check.predicted > 0]
    right = sum(check.predicted == check.label for check in checks[-30:])
    interval = stats.binomtest(right, 30).proportion_ci(method="wilson")
    model = admin.get("streams/deck/model/")
    assert right < 30
    assert [model["accuracy"][key][-1] for key in ("labels", "estimate", "low", "high")] == pytest.approx(
        [63, right / 30, interval.low, interval.high]
    )
    assert sum(pair["count"] for pair in model["confusion"]) == sum(model["reliability"]["counts"]) == len(checks)


def test_a_wrong_label_is_doubted_until_it_is_confirmed(admin, stream):
    teach(admin, stream, 6)
    admin.push(stream, readings(1, 12, start=100, label="normal"))
    wrong = admin.records(stream)[-1]["id"]

    def doubted():
        return [
            (d["label"], d["predicted"]) for d in admin.get("streams/deck/model/")["doubts"] if d["record"] == wrong
        ]

    assert doubted() == [("normal", "cold")]
    admin.post(f"streams/deck/records/{wrong}/label/", {"label": "normal"})
    settle()
    assert doubted() == []


@pytest.mark.parametrize("verdict", ["cold", "normal"])
def test_a_second_opinion_that_disagrees_is_listed_until_the_author_decides(admin, engineer, stream, verdict):
    admin.push(stream, readings(5))
    path = f"streams/deck/records/{admin.records(stream)[0]['id']}/"
    engineer.post(f"{path}label/", {"label": "normal"})
    engineer.post(f"{path}second-opinion/", {})
    admin.answer(admin.next_query(stream), "cold")
    (found,) = admin.get("streams/deck/model/")["disagreements"]
    assert (found["label"], found["opinion"], found["user"]) == ("normal", "cold", "admin")
    engineer.post(f"{path}label/", {"label": verdict})
    assert admin.get("streams/deck/model/")["disagreements"] == []
