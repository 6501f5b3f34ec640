"""Word lists. Each entry is written as `words.tokens` leaves it: in lower case and without accents."""


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = listed(
    # English
    "a an the of in on at to for from by with as into onto about and or but nor so than that this these those there "
    "is are was were be been being am do does did has have had having would should could shall might must "
    "it its he him his she her they them their we our you your me my who whom whose which what when where why how "
    "also very just then if because while during both either such some any each "
    "called named known answer approximately around roughly actually indeed "
    # Swahili
    "ya za vya kwa katika mwa huyo hiyo hii huu gani nani nini wapi lini "
    # Hindi
    "है हैं था थी थे का की के को में से पर ने और या यह वह एक क्या कौन "
    # Arabic
    "في من علي الي عن هو هي ما ان كان كانت و او ام هذا هذه "
    # Chinese and Japanese
    "的 是 了 在 和 与 为 于 吗 呢 の は です"
)
# In Swahili alone these are function words; elsewhere they are answers, such as Na and Au.
SWAHILI_PARTICLES = listed("ni na wa la cha au")
SWAHILI_QUESTION = listed("je gani nani nini wapi lini ngapi wangapi mingapi ipi upi yupi kipi lipi")
NEGATIONS = listed("not no never neither none si sio siyo नहीं ليس ليست 不 没 没有")
YES = listed("yes yeah yep true ndio ndiyo naam हाँ हां نعم 是 是的 对 对的 ใช่ oui ja да")
NO = listed("no nope false hapana नहीं لا 否 不 不是 不对 ไม่ ไม่ใช่ non nein нет")

ABBREVIATIONS = listed("st mr mrs ms dr prof mt ft jr sr vs gen col lt sgt capt rev gov sen pres approx bros ca fr")

# Words that may be dropped from a name, or stand before one, without changing who is meant.
TITLES = listed(
    "mr mrs ms miss dr doctor prof professor sir dame lord lady king queen prince princess emperor president senator "
    "general captain admiral colonel saint pope chef"
)
# Words that a name cannot lose: West Virginia is not Virginia.
QUALIFIERS = listed("new north south east west non anti vice deputy northern")

_NICKNAMES = (
    "william:bill,billy,willie robert:bob,bobby,robbie richard:dick,rick,ricky james:jim,jimmy john:jack,johnny "
    "edward:ted,teddy,eddie theodore:teddy joseph:joe michael:mike,mick thomas:tom,tommy anthony:tony "
    "charles:charlie,chuck henry:harry,hank david:dave stephen:steve andrew:andy nicholas:nick lawrence:larry "
    "elizabeth:liz,betty,beth margaret:maggie,peggy katherine:kate,katie catherine:kate,cathy rebecca:becky"
)
# Pairs of an English first name and a short form that does not simply begin it.
NICKNAMES = frozenset(
    frozenset({name, short})
    for name, shorts in (entry.split(":") for entry in _NICKNAMES.split())
    for short in shorts.split(",")
)

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip

_UNITS = {
    "percent": "% pct",
    "dollar": "$ dollars usd",
    "pound": "£ pounds lb lbs",
    "euro": "€ euros",
    "kilometre": "km kms kilometer kilometers kilometres",
    "metre": "m meter meters metres",
    "centimetre": "cm centimeter centimeters centimetres",
    "millimetre": "mm millimeter millimeters millimetres",
    "mile": "mi miles",
    "foot": "ft feet",
    "inch": "inches",
    "yard": "yd yds yards",
    "kilogram": "kg kilo kilos kilograms",
    "gram": "g grams",
    "milligram": "mg milligrams",
    "tonne": "ton tons tonnes",
    "litre": "l liter liters litres",
    "millilitre": "ml milliliter milliliters millilitres",
    "celsius": "c centigrade",
    "fahrenheit": "f",
    "kelvin": "",
    "sec": "secs second seconds",
    "minute": "min mins minutes",
    "hour": "h hr hrs hours",
    "day": "days",
    "week": "weeks",
    "month": "months",
    "year": "yr yrs years",
    "morning": "am",
    "afternoon": "pm",
    "bc": "bce",
    "ad": "ce",
}
# How a unit may be written after a number.
UNITS = {spelling: unit for unit, spellings in _UNITS.items() for spelling in (unit, *spellings.split())}

SPELLINGS = {
    **{month[:3]: month for month in MONTHS if month not in ("january", "march")},
    "sept": "september",
    "st": "saint",
    "mt": "mount",
    "&": "and",
    "jr": "junior",
    "sr": "senior",
    "vs": "v",
    "jnr": "junior",
    "snr": "senior",
    "versus": "v",
    **{f"ww{number}": f"world war {number}" for number in ("i", "ii", "1", "2")},
    "%": "percent",
    "$": "dollar",
    "£": "pound",
    "€": "euro",
    "°": "degree",
    "degrees": "degree",
}
