"""Variables whose values are not listed, against sums over a truncated joint distribution."""

import pytest

from tests.surveys.series import check_seed


@pytest.mark.parametrize("first_seed", range(0, 40, 10))
def test_derivation_holds_in_truncated_joint(first_seed):
    statuses = [check_seed(seed) for seed in range(first_seed, first_seed + 10)]
    assert statuses.count("solved") >= 7
