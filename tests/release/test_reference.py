"""The reference says what the code does."""

from fleetlore import models
from fleetlore.contract.operations import OPERATIONS
from tests.release import reference


def test_every_result_type_is_public():
    assert {operation.result.__name__ for operation in OPERATIONS.values()} <= set(models.__all__)


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.render(), "Run `make reference`."
