from datetime import date

import pytest
from pydantic import ValidationError

from pharos.settings import Product
from pharos.settings.interval import CalendarSpan

WRITTEN = {
    CalendarSpan(months=3): ["3 months", "Quarterly", "3m", "P3M", "every quarter", "three months", "3-month"],
    CalendarSpan(months=12): ["1y", "yearly", "year"],
    CalendarSpan(days=30): [30, "30", "30d", "30 days"],
    CalendarSpan(days=14): ["2 weeks", "2w", "fortnightly"],
}


@pytest.mark.parametrize(("interval", "text"), [(key, text) for key, texts in WRITTEN.items() for text in texts])
def test_a_period_is_read_as_people_write_it(interval, text):
    product = Product(name="a", review_every=text)
    assert product.review_every == interval
    assert Product.model_validate_json(product.model_dump_json()) == product


@pytest.mark.parametrize("text", ["", 0, -3, "1.5 months", "biweekly", "12h", "99 years", True])
def test_what_is_no_period_is_refused(text):
    with pytest.raises(ValidationError, match="write a period"):
        Product(name="a", review_every=text)


def test_months_are_the_calendar_s():
    assert [CalendarSpan(months=1).after(date(2024, 1, 31), n) for n in (1, 2, -1)] == [
        date(2024, 2, 29),
        date(2024, 3, 31),
        date(2023, 12, 31),
    ]
