
import pytest

from judges.fidelity import fidelity, penalty


@pytest.mark.parametrize(
    ("severities", "utterances", "lost", "score"),
    [
        ([3, 2], 4, 2.8, 2.8),  # 5 - 2.5 - 0.3 + 0.6
        ([5], 1, 3.0, 2.15),  # 5 - 2.5 - 0.5 + 0.15
        ([1, 1, 4], 10, 3.4, 3.1),  # 5 - 3 - 0.4 + 1.5
        ([], 4, 0, 5),  # 5.6, clamped
        ([5], 20, 3.0, 5),  # 5 - 3 + 3: length hides the gravest departure
        ([5, 5, 4], 3, 7.5, 0),  # -2.05, clamped
    ],
)
def test_the_score_equals_cases_worked_by_hand(severities, utterances, lost, score):
    assert penalty(iter(severities)) == lost
    assert fidelity(iter(severities), utterances) == score
