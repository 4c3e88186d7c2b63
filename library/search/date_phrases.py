"""Dates as people type them: "June 2018", "summer", "last year", "before 2016", "14 July"."""

import calendar
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from tagwell.library.search.fields import EveryYear, InDates

MONTH_NAMES = "January February March April May June July August September October November December".split()  # noqa: SIM905
MONTHS = {name.lower()[:length]: number for number, name in enumerate(MONTH_NAMES, 1) for length in (3, 9)} | {
    "sept": 9
}
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # their first months, north of the equator
NUMBER_NAMES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMBERS = dict(zip(NUMBER_NAMES, range(1, 11), strict=True), a=1)
HOLIDAYS = {  # their first and last days
    "christmas": (1224, 1226),
    "xmas": (1224, 1226),
    "christmas eve": (1224, 1224),
    "christmas day": (1225, 1225),
    "boxing day": (1226, 1226),
    "new years eve": (1231, 101),
    "new year": (1231, 101),
    "new years": (1231, 101),
    "new years day": (101, 101),
    "valentines day": (214, 214),
    "halloween": (1031, 1031),
}
MAX_WORDS = 9
FIRST_DAY, LAST_DAY = 101, 9999_12_31

_YEAR, _MONTH, _DAY = r"(?P<year>(?:18|19|20)\d\d)", f"(?P<month>{'|'.join(MONTHS)})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_IN_YEAR, _WHICH = rf"(?: (?:of )?(?:{_YEAR}|(?P<whose>this|last) year))?", "(?:(?P<which>this|last) )?"
_CALENDAR = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}(?:[-/.](?P<month>\d\d?)(?:[-/.]{_DAY})?)?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<month>\d\d?)[-/.]{_YEAR}",
        rf"{_WHICH}(?P<holiday>{'|'.join(HOLIDAYS)}){_IN_YEAR}",
        rf"{_YEAR} {_MONTH}",
        rf"(?:{_DAY}-)?{_MONTH} ?- ?{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}{_IN_YEAR}",
        rf"{_WHICH}{_MONTH}(?: {_DAY})?{_IN_YEAR}",
        rf"{_WHICH}(?P<season>{'|'.join(SEASONS)}){_IN_YEAR}",
    )
]
_NUMERIC = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(?P<year>(?:18|19|20)?\d\d)")
_COUNT = rf"(?P<count>\d\d?|{'|'.join(NUMBERS)})"
_RELATIVE = re.compile(
    rf"(?:(?P<which>this|last|past) (?:{_COUNT} )?|(?P<ago>\w+) )(?P<unit>day|week|month|year)s?(?(ago) ago)"
)
_RANGE = re.compile(
    r"(?:between (.+) and |(.+?)(?: (?:to|until|till|through|-) |(?<=\d{4})-(?=\d{4})|(?<=[a-z])-))(.+)"
)
_BOUNDS = {
    "before": re.compile(r"(?:before |prior to |(?:older|earlier) than |pre[- ]?)(.+)"),
    "after": re.compile(r"(?:after |(?:newer|later) than |post[- ]?)(.+)"),
    "since": re.compile(
        r"(?:since|no earlier than|not before) (.+)|(.+) (?:onwards?|(?:and|or) (?:later|after|newer))"
    ),
    "until": re.compile(
        r"(?:until|till|up (?:to|until)|no later than|not after) (.+)|(.+) (?:and|or) (?:earlier|before|older)"
    ),
}
_DAYS = re.compile(  # within one month, which is named before or after them
    rf"(?P<between>between )?(?P<before>(?:{'|'.join(MONTHS)}) )?(?P<first>\d\d?)(?:st|nd|rd|th)?"
    r"(?(between) and |(?: ?- ?| (?:to|until|till|through) ))(?P<last>\d\d?)(?:st|nd|rd|th)?(?P<after> .+)?"
)


@dataclass(frozen=True)
class Span:
    """Days as 20180714. With no year, it comes every year."""

    first: int
    last: int

    @property
    def has_year(self) -> bool:
        return self.last > 9999

    def term(self) -> InDates | EveryYear:
        return (InDates if self.has_year else EveryYear)(self.first, self.last)


def read_date(words: Sequence[str], today: date) -> list[Span]:
    """Of these folded words, all taken together. 03/04/2018 has two readings, and what is no date has none."""
    text = re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", " ".join(words)).replace("\N{EN DASH}", "-")
    if found := _single(text, today):
        return found
    if days := _DAYS.fullmatch(text):
        each = [_single(f"{days['before'] or ''}{days[end]}{days['after'] or ''}", today) for end in ("first", "last")]
        if all(each) and int(days["first"]) <= int(days["last"]):
            return _between(each[0][0], each[1][0])
    for bound, pattern in _BOUNDS.items():
        parts = pattern.fullmatch(text)
        if parts and (found := _single(parts[parts.lastindex or 0], today)) and found[0].has_year:
            first, last = found[0].first, found[0].last
            ends = {"before": (FIRST_DAY, first - 1), "after": (last + 1, LAST_DAY), "since": (first, LAST_DAY)}
            return [Span(*ends.get(bound, (FIRST_DAY, last)))]
    if (
        (parts := _RANGE.fullmatch(text))
        and (starts := _single(parts[1] or parts[2], today))
        and (ends_ := _single(parts[3], today))
    ):
        return _between(starts[0], ends_[0])
    return []


def full_year(digits: str) -> str:
    return digits if len(digits) == 4 else f"{19 if digits >= '30' else 20}{digits}"


def _between(start: Span, end: Span) -> list[Span]:
    if start.has_year and end.has_year:
        return [Span(min(start.first, end.first), max(start.last, end.last))]
    if end.has_year:  # "June to August 2018", or "December to January 2019"
        year = end.last // 10_000 - (start.first > end.last % 10_000)
        return [Span(year * 10_000 + start.first, end.last)]
    return [] if start.has_year else [Span(start.first, end.last)]


def _single(text: str, today: date) -> list[Span]:
    if text in ("today", "yesterday"):
        return [_days(day := today - timedelta(text == "yesterday"), day)]
    if text in ("recent", "recently"):
        text = "past month"
    if decade := re.fullmatch(r"(19|20)?(\d)0s", text):
        year = int(full_year(f"{decade[1] or ''}{decade[2]}0"))
        return [Span(year * 10_000 + 101, (year + 9) * 10_000 + 1231)]
    if part := re.fullmatch(rf"(early|mid|late)[- ]{_YEAR}", text):
        start = int(part["year"]) * 10_000 + {"early": 100, "mid": 500, "late": 900}[part[1]]
        return [Span(start + 1, start + 331)]
    if (years := re.fullmatch(rf"{_YEAR}[-/](\d\d)", text)) and int(years[2]) > max(12, int(years[1]) % 100):
        return [Span(int(f"{years[1]}0101"), int(f"{years[1][:2]}{years[2]}1231"))]
    if numeric := _NUMERIC.fullmatch(text):
        orders = dict.fromkeys([(numeric[3], numeric[1]), (numeric[1], numeric[3])])
        return [
            span
            for month, day in orders
            for span in _calendar({"year": full_year(numeric[4]), "month": month, "day": day}, today)
        ]
    if relative := _RELATIVE.fullmatch(text):
        return _relative(relative, today)
    parts = next(filter(None, (pattern.fullmatch(text) for pattern in _CALENDAR)), None)
    return _calendar(parts.groupdict(), today) if parts else []


def _calendar(parts: dict[str, str], today: date) -> list[Span]:
    month, day = MONTHS.get(parts.get("month", "")) or int(parts.get("month") or 0), int(parts.get("day") or 0)
    if month > 12 or day > calendar.monthrange(int(parts.get("year") or 2000), month or 1)[1]:
        return []
    first, last = (100 * (month or 1) + (day or 1), 100 * (month or 12) + (day or 31))
    if season := SEASONS.get(parts.get("season", "")):
        first, last = 100 * season + 1, 100 * ((season + 1) % 12 + 1) + 31
    first, last = HOLIDAYS.get(parts.get("holiday", ""), (first, last))
    now, year = 100 * today.month + today.day, int(parts.get("year") or 0)
    if whose := parts.get("whose"):
        year = today.year - (whose == "last")
    elif which := parts.get("which"):  # the last one that has ended, or the latest that has begun
        year = today.year - (last >= now) if which == "last" else today.year - (first > now) + (first > last)
    if parts.get("holiday") == "new years eve" and year and not parts["which"]:  # it belongs to the year that ends
        year += 1
    return [Span((year - (first > last)) * 10_000 + first, year * 10_000 + last) if year else Span(first, last)]


def _relative(parts: re.Match[str], today: date) -> list[Span]:
    unit, word = parts["unit"], parts["count"] or parts["ago"] or ""
    count = NUMBERS.get(word) or (int(word) if re.fullmatch("[0-9]{1,2}", word) else 0)
    if word and not count:
        return []
    if parts["count"] or parts["which"] == "past":  # up to today
        days = {"day": 1, "week": 7, "month": 31, "year": 366}[unit] * max(1, count)
        return [_days(today - timedelta(days), today)]
    back = count or int(parts["which"] == "last")
    if unit == "year":
        return _calendar({"year": str(today.year - back)}, today)
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 - back, 12)
        return _calendar({"year": str(year), "month": str(month + 1)}, today)
    start = today - timedelta(back if unit == "day" else today.weekday() + 7 * back)
    return [_days(start, start + timedelta(6 * (unit == "week")))]


def _days(first: date, last: date) -> Span:
    return Span(*(int(f"{day:%Y%m%d}") for day in (first, last)))


def label_of(span: Span) -> str:
    """As "June 2018", "until 2015" or "June to August"."""

    def spelled(day: int, has_days: bool, has_months: bool) -> str:
        year, month = divmod(day // 100, 100)
        parts = [day % 100 * has_days, has_months and MONTH_NAMES[month - 1], year]
        return " ".join(str(part) for part in parts if part)

    def bound(day: int, edge: int) -> str:
        return spelled(day, day % 100 != edge % 100, day % 10_000 != edge)

    first, last = span.first, span.last
    if first == FIRST_DAY and span.has_year:
        return f"until {bound(last, 1231)}" if last % 100 else f"before {bound(last + 1, 101)}"
    if last == LAST_DAY:
        return f"from {bound(first, 101)}" if first % 100 < 32 else f"after {bound(first - 1, 1231)}"
    has_days = first % 100 > 1 or last % 100 < 31
    has_months = has_days or (first % 10_000, last % 10_000) != (101, 1231)
    return " to ".join(dict.fromkeys(spelled(day, has_days, has_months) for day in (first, last)))
