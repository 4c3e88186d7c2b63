from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwell.library.search.date_phrases import label_of, read_date

TODAY = date(2024, 3, 13)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("2018", "2018"),
        ("june 2018", "June 2018"),
        ("2018-06", "June 2018"),
        ("06/2018", "June 2018"),
        ("june", "June"),
        ("14 july 2018", "14 July 2018"),
        ("july 14th 2018", "14 July 2018"),
        ("14.07.2018", "14 July 2018"),
        ("7/14/2018", "14 July 2018"),
        ("3/4/2018", "3 April 2018 | 4 March 2018"),
        ("25th of december", "25 December"),
        ("summer 2019", "June 2019 to August 2019"),
        ("winter 2019", "December 2018 to February 2019"),
        ("last summer", "June 2023 to August 2023"),
        ("last march", "March 2023"),
        ("june last year", "June 2023"),
        ("last year", "2023"),
        ("two years ago", "2022"),
        ("last month", "February 2024"),
        ("last week", "4 March 2024 to 10 March 2024"),
        ("last 3 days", "10 March 2024 to 13 March 2024"),
        ("yesterday", "12 March 2024"),
        ("before 2016", "before 2016"),
        ("after june 2016", "after June 2016"),
        ("since 2020", "from 2020"),
        ("2015-2017", "2015 to 2017"),
        ("between 2017 and 2015", "2015 to 2017"),
        ("december to january 2019", "December 2018 to January 2019"),
        ("10-12 june 2018", "10 June 2018 to 12 June 2018"),
        ("june 10\N{EN DASH}12 2018", "10 June 2018 to 12 June 2018"),
        ("10th to 12th of june", "10 June to 12 June"),
        ("between 10 and 12 june last year", "10 June 2023 to 12 June 2023"),
        ("28 june - 2 july 2018", "28 June 2018 to 2 July 2018"),
        ("14-jun-2018", "14 June 2018"),
        ("jun-2018", "June 2018"),
        ("10-12", ""),
        ("2019 onwards", "from 2019"),
        ("2019 or earlier", "until 2019"),
        ("older than june 2019", "before June 2019"),
        ("pre-2019", "before 2019"),
        ("2018/19", "2018 to 2019"),
        ("late 2018", "September 2018 to December 2018"),
        ("14.6.18", "14 June 2018"),
        ("20180714", "14 July 2018"),
        ("last christmas", "24 December 2023 to 26 December 2023"),
        ("new year's eve 2019", "31 December 2019 to 1 January 2020"),
        ("new year 2019", "31 December 2018 to 1 January 2019"),
        ("90s", "1990 to 1999"),
        ("30 february 2018", ""),
        ("1331", ""),
        ("before june", ""),
    ],
)
def test_a_date_is_read(text, label):
    assert " | ".join(map(label_of, read_date(text.split(), TODAY))) == label


WORDS = "2018 june 31 0 last this past year week ago before after to between and summer 99 1/13/2018 2018-00 of"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=5))
def test_a_label_asks_for_the_same_days_again(words):
    for span in read_date(words, TODAY):
        again = read_date(label_of(span).lower().replace("from", "since").split(), TODAY)
        assert label_of(again[0]) == label_of(span)
