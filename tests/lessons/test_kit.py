"""The numbers that students paste."""

import pytest

from closedform.lessons import kit


def pasted(text):
    return kit.pasted_case("normal-mean", {"mu0": 0, "sd0": 1}, text, sigma=1)


@pytest.mark.parametrize("text", ["1.5,-2,3", "1.5, -2, 3,", "1.5\t-2\r\n3\n", "[1.5; -2; 3]"])
def test_any_separator_will_do(text):
    assert pasted(text).posterior.y.tolist() == [1.5, -2, 3]


@pytest.mark.parametrize("text", ["3,1 4,6", "3,1;4,6", "1, two", "data.csv:y"])
def test_anything_else_gets_a_sentence(text):
    assert "must be numbers with decimal points" in pasted(text)
