"""What the tests on the problems of the fixture `doubling` share."""

OVERALL = "library = 'all' AND perturbation_type = 'all'"


def case(x, result):
    return {"setup": f"x = {x}", "check": f"assert result == {result}"}
