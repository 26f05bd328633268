import pandas as pd
import pytest
from pandas.tseries import holiday

from gansignal import InputError
from gansignal.markets.clock import METATRADER, Clock
from gansignal.markets.hours import TradingHours

NEW_YORK_HOLIDAYS = holiday.AbstractHolidayCalendar(
    rules=[
        holiday.Holiday("New Year", month=1, day=1, observance=holiday.sunday_to_monday),
        holiday.USMartinLutherKingJr,
        holiday.USPresidentsDay,
        holiday.GoodFriday,
        holiday.USMemorialDay,
        holiday.Holiday("Independence", month=7, day=4, observance=holiday.nearest_workday),
        holiday.USLaborDay,
        holiday.USThanksgivingDay,
        holiday.Holiday("Christmas", month=12, day=25, observance=holiday.nearest_workday),
    ]
).holidays("2015", "2025")
SHARES = pd.bdate_range("2015", "2025", freq="C", holidays=NEW_YORK_HOLIDAYS)


def following(times, last):
    times = times[times <= last]
    return TradingHours(times).after(times[-1])[0]


def on_weekdays(start, end, freq, hours=("00:00", "23:59")):
    times = pd.date_range(start, end, freq=freq)
    times = times[times.indexer_between_time(*hours)]
    return times[times.day_of_week < 5]


def test_no_holiday_of_an_exchange_is_expected_to_have_a_bar():
    holidays = NEW_YORK_HOLIDAYS[NEW_YORK_HOLIDAYS.year >= 2020]
    assert len(holidays) == 46
    assert all(following(SHARES, day) > day for day in holidays)


def test_nearly_every_working_day_is_expected():
    days = SHARES[SHARES.year == 2019][::2]
    unexpected = [day for day in days if following(SHARES, day - pd.Timedelta(hours=1)) != day]
    assert len(unexpected) <= 2


@pytest.mark.parametrize(
    ("times", "last", "expected"),
    [
        (on_weekdays("2024-04", "2024-07", "30min"), "2024-06-05 10:00", "2024-06-05 10:30"),
        (on_weekdays("2024-04", "2024-07", "4h"), "2024-06-07 20:00", "2024-06-10 00:00"),
        (on_weekdays("2024-04", "2024-07", "5min", ("9:30", "15:55")), "2024-06-05 15:55", "2024-06-06 9:30"),
        (
            on_weekdays("2024-06-06", "2024-07", "1h", ("9:00", "15:00")),
            "2024-06-07 15:00",
            "2024-06-10 9:00",
        ),
        (on_weekdays("2024-10", "2025", "1h"), "2024-12-24 18:00", "2024-12-26 00:00"),
        (pd.date_range("2024-10", "2025", freq="D"), "2024-12-24", "2024-12-25"),
        (pd.date_range("2024-04", "2024-07", freq="D"), "2024-06-07", "2024-06-08"),
        (
            pd.bdate_range("2024-04", "2024-07") - pd.Timedelta(hours=3),
            "2024-06-06 21:00",
            "2024-06-09 21:00",
        ),
        (pd.date_range("2023", "2025", freq="W-SUN"), "2024-06-02", "2024-06-09"),
        (pd.date_range("2020", "2025", freq="MS"), "2024-02-01", "2024-03-01"),
    ],
)
def test_the_next_bar_follows_the_hours_that_the_bars_show(times, last, expected):
    assert following(times, last) == pd.Timestamp(expected)


def test_a_half_day_is_learned_from_earlier_years():
    times = on_weekdays("2021", "2025", "1h", ("9:00", "15:00"))
    thanksgivings = holiday.USThanksgivingDay.dates("2021", "2025")
    afternoons_off = times.normalize().isin(thanksgivings + pd.Timedelta(days=1)) & (times.hour > 12)
    assert following(times[~afternoons_off], "2024-11-29 12:00") == pd.Timestamp("2024-12-02 09:00")


@pytest.mark.parametrize(
    ("name", "utc", "reading"),
    [
        (METATRADER, "2024-01-10 22:00", "2024-01-11 00:00"),
        (METATRADER, "2024-03-20 21:00", "2024-03-21 00:00"),  # before Europe's summer time
        ("europe/london", "2024-07-01 12:00", "2024-07-01 13:00"),
        ("America/New York", "2024-07-01 12:00", "2024-07-01 08:00"),
        ("America/Port-au-Prince", "2024-01-01 12:00", "2024-01-01 07:00"),
        ("GMT+2", "2024-07-01 12:00", "2024-07-01 14:00"),
        ("+05:30", "2024-07-01 12:00", "2024-07-01 17:30"),
        ("utc-3", "2024-07-01 12:00", "2024-07-01 09:00"),
    ],
)
def test_a_clock(name, utc, reading):
    assert Clock.named(name).reading(pd.Timestamp(utc, tz="UTC")) == pd.Timestamp(reading)


@pytest.mark.parametrize("name", ["Mars", "UTC+30", "", "../etc", "America"])
def test_a_clock_that_does_not_exist(name):
    with pytest.raises(InputError, match="such as Europe/London"):
        Clock.named(name)
