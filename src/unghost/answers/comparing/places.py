"""What the Unicode CLDR knows of countries and cities."""

import re
from functools import cache

_OFFICIAL = re.compile(r"(?i)\b([a-z]+) (?:republic|(?:con)?federation)\b")


def with_short_names(text: str) -> str:
    """The text with each country's official name as its short one: Slovakia for the Slovak Republic."""
    if "public" not in text and "ederation" not in text:
        return text
    return _OFFICIAL.sub(lambda name: _by_adjective().get(name[1].lower(), name[0]), text)


def is_country(name: str) -> bool:
    return name.lower() in _countries()


def is_city(name: str) -> bool:
    """Whether a time zone is named after this city, as one is after New York."""
    return name.lower() in _cities()


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    return frozenset(name.lower() for name in Locale("en").territories.values())


@cache
def _cities() -> frozenset[str]:
    from babel.core import get_global

    return frozenset(zone.rpartition("/")[2].replace("_", " ").lower() for zone in get_global("zone_territories"))


@cache
def _by_adjective() -> dict[str, str]:
    """The country of each language that is named after one."""
    from babel import Locale
    from babel.core import get_global

    english = Locale("en")
    countries = {}
    for language, locale in get_global("likely_subtags").items():
        adjective = english.languages.get(language)
        country = english.territories.get(locale.rpartition("_")[2])
        if adjective and country and adjective[:2] == country[:2]:
            countries[adjective.lower()] = country
    return countries
