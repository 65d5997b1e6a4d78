"""Times are read as meant, or refused with the cause."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from fleetlore.transfer import DateOrder
from fleetlore.transfer.readers.times import Clock

OSLO = Clock(ZoneInfo("Europe/Oslo"))


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-14T23:00:00Z", "2024-03-15", "2024/03/15", "20240315", 20240315, "2024年3月15日"),
        *("15.03.2024", "3/15/2024 12:00 AM", "15 Mar 2024", "March 15th, 2024", "2024-03-14 23:00 UTC"),
        *("Thu, 14 Mar 2024 23:00:00 GMT", "Fri Mar 15 2024 01:00:00 GMT+0200 (Eastern European Time)"),
        *(1710457200, "1710457200", 1710457200.0, 1710457200_000, 1710457200_000_000, 1710457200 * 10**9),
    ],
)
def test_spellings_of_one_time(written):
    assert OSLO.place(OSLO.read(written)) == datetime(2024, 3, 14, 23, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2024", "--date-order"),
        ("15/03/24", "--date-order"),
        ("March 15", "a year"),
        ("March 2024", "a day"),
        ("09:30", "a day"),
        ("2024-03-15 09:30 CST", "offset"),
        (45366, "epoch"),
        (0, "epoch"),
        ("2024-02-30", "not a date"),
        ("2024-13-02", "not a date"),
        (True, "not a date"),
    ],
)
def test_what_is_unclear_is_refused(written, cause):
    with pytest.raises(ValueError, match=cause):
        OSLO.read(written)


@pytest.mark.parametrize(("order", "month"), [(DateOrder.DMY, 2), (DateOrder.MDY, 1)])
def test_the_date_order_settles_it(order, month):
    assert Clock(OSLO.zone, order).read("01/02/2024").month == month
