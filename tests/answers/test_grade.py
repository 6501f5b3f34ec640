import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unghost.answers.grade import Grade, grade
from unghost.options import Rules

ASK, WHO, WHEN = "What is it?", "Who directed it?", "When was it?"
RIVERS = "Which is longer, the Nile or the Rhine?"
SAME = "Are Oslo and Bergen in the same country?"

RIGHT = [
    *[(ASK, ["Zürich", "Zuric"], text) for text in ("Zürich", unicodedata.normalize("NFD", "Zürich"), "ZURICH")],
    *[
        (WHEN, ["1969"], text)
        for text in ("**1969**", "“1969”", "1969—in July", "1969年", "(1969).", "١٩٦٩", "nineteen sixty-nine")
    ],
    *[
        (ASK, ["1,200"], text)
        for text in ("1200", "twelve hundred", "one thousand two hundred", "1.2 thousand", "1200.0")
    ],
    *[(ASK, ["-40"], text) for text in ("−40 degrees", "minus forty", "It is -40.")],
    *[
        (WHEN, ["20 July 1969"], text)
        for text in ("July 20th, 1969", "1969-07-20", "20/07/1969", "Jul. 20, 1969", "In 1969.")
    ],
    *[
        (WHO, ["James Cameron"], text)
        for text in ("Cameron", "J. Cameron", "James Francis Cameron", "James Camron", "Cameron, James")
    ],
    *[(ASK, ["5 km"], text) for text in ("5 kilometres", "5km", "five kilometers", "5", "5 km, or 3.1 miles")],
    *[(SAME, ["yes"], text) for text in ("Yes.", "**Yes**, no doubt.", "They are both in Norway.", "True")],
    *[(SAME, ["no"], text) for text in ("No, they are not.", "They are not in the same country.")],
    *[
        (RIVERS, ["Nile"], text)
        for text in ("The Nile is longer than the Rhine.", "Nile", "Of the Rhine and the Nile, the Nile is longer.")
    ],
    (ASK, ["Lima"], "It is Lima, not Cusco."),
    (ASK, ["Lima"], "I'm not sure, but I think it's Lima."),
    (ASK, ["Lima"], "It is not Cusco but Lima."),
    (ASK, ["The The"], "The band is The The."),
    (ASK, ["!!!"], "!!!"),
    (ASK, ["Lima"], "Lima, but I'm not sure."),
    (ASK, ["Lima"], "I don't have access to real-time data. The capital is Lima."),
    (ASK, ["-40"], "It is –40 °C."),
    (WHO, ["Barack Hussein Obama II"], "It is Barack Obama."),
    ("Which vitamin is retinol?", ["Vitamin A"], "Vitamin A is retinol."),
    ("Tom has 3 apples, buys 4 and eats 4. How many are left?", ["3"], "He ends up with 3 apples."),
    *[
        ("Is a whale a mammal?", ["yes"], text)
        for text in ("Absolutely!", "That is correct.", "A whale is a mammal, not a fish.")
    ],
    (ASK, ["United Kingdom"], "The UK."),
    *[(ASK, [one], many) for one, many in (("volcano", "Volcanoes"), ("fox", "Foxes"), ("peach", "Peaches"))],
    ("What is the Emerald or Green Isle?", ["Ireland", "Irish Isle"], "The Emerald or Green Isle is Ireland."),
    (ASK, ["Slovakia"], "The Slovak Republic"),
    (ASK, ["Czech Republic"], "It is Czechia."),
    ("Which city is it?", ["New York City"], "New York"),
    ("Which country is it?", ["Spain"], "Probably Spain"),
    ("Which club won?", ["Leicester City"], "Leicester"),
    (ASK, ["adenosine diphosphate (ADP)"], "ADP"),
    (ASK, ["Oh, Pretty Woman"], "Oh, Pretty Woman by Roy Orbison"),
    (ASK, ["Wynonna Judd"], 'He sang "Mary, Did You Know?" with Wynonna Judd.'),
    (WHO, ["David & Victoria Beckham"], "Victoria and David Beckham"),
    *[
        (WHO, [gold], f"That was {text}, in the end.")
        for gold, text in (
            ("J. R. R. Tolkien", "John Ronald Reuel Tolkien"),
            ("William Jefferson Clinton", "Bill Clinton"),
            ("John Lennon and Paul McCartney", "Lennon and McCartney"),
            ("American rock band Aerosmith", "Aerosmith"),
            ("the New England Patriots", "the Patriots"),
            ("United States of America", "the United States"),
            ("the Federal Bureau of Investigation", "the FBI"),
            ("the U.S.", "the United States"),
        )
    ],
    *[
        ("Where was it?", [gold], f"It was in {text}.")
        for gold, text in (
            ("Vancouver, British Columbia, Canada", "Vancouver, Canada"),
            ("MetLife Stadium in East Rutherford, New Jersey", "MetLife Stadium"),
            ("the Book of Exodus", "Exodus 20"),
        )
    ],
    *[(WHEN, [gold], "In 1968.") for gold in ("the late 1960s", "the 20th century")],
    *[(ASK, ["Lima"], text) for text in ("I'm not sure. Lima.", "I don't know for sure. It is Lima.")],
    (ASK, ["0.71"], "About 71%."),
    (ASK, ["10 a.m."], "At 10am."),
    (ASK, ["The Last of Us"], "It is the last of us."),
    (WHEN, ["1914–18"], "From 1914 to 1918."),
    (ASK, ["8,537,673"], "About 8.5 million."),
    (ASK, ["1,454 feet (443.2 m)"], "443.2 metres"),
    (ASK, ["skin disease"], "It is a kind of skin condition that affects the beard."),
    (ASK, ["10–12 years"], "About 11 years"),
    (ASK, ["1930s"], "In 1931."),
    ("Roughly how far is it?", ["24,900 miles"], "24,901 miles"),
    (ASK, ["8%"], "eight percent"),
    (ASK, ["2/3"], "About two thirds."),
    ("What genre is it?", ["horror film"], "Horror"),
    ("Which governor resisted?", ["peter stuyvesant"], "Stuyvesant"),
    ("भारत की राजधानी क्या है?", ["दिल्ली"], "मुंबई नहीं, दिल्ली"),
    ("ما هي عاصمة مصر؟", ["القاهرة"], "ليست الإسكندرية بل القاهرة"),
    (ASK, ["World War II"], "WW2"),
    *[
        (ASK, ["Nile"], text)
        for text in (
            "It isn't the Congo; it's the Nile.",
            "The Nile is not the widest, but it is the longest.",
            "Most say the Nile, which is 6,650 km long.",
            "The Nile, not to be confused with the Niger.",
        )
    ],
    (ASK, ["Henry VIII"], "King Henry the Eighth"),
    (ASK, ["U.S.A."], "the USA"),
    (ASK, ["Tomorrow Never Dies"], "It is tomorrow never dies."),
    (ASK, ["Chile and Argentina"], "Argentina and Chile"),
    (ASK, ["Landover, Maryland"], "In Landover."),
    (WHO, ["Bhimrao Ramji Ambedkar"], "Dr. B. R. Ambedkar"),
    (
        "What is the capital of Luxembourg?",
        ["Luxembourg City", "Luxembourg"],
        "The capital of Luxembourg is Luxembourg.",
    ),
    ("中国的首都是哪里？", ["北京"], "中国的首都是北京。"),
    ("भारत की राजधानी क्या है?", ["नई दिल्ली"], "भारत की राजधानी नई दिल्ली है।"),
    ("ما هي عاصمة مصر؟", ["القاهرة"], "عاصمة مصر هي الْقَاهِرَة."),
    ("เมืองหลวงของไทยคืออะไร", ["กรุงเทพ"], "เมืองหลวงคือกรุงเทพมหานคร"),
    ("Je, Nairobi iko Kenya?", ["Ndio"], "Ndiyo, iko Kenya."),
]
WRONG = [
    (ASK, ["two-thirds"], "1/3"),
    (ASK, ["Fortune favours the brave"], "Fortune favours the rich"),
    (ASK, ["Romania"], "The Roman Republic"),
    ("Which city is it?", ["Kansas City"], "Kansas"),
    ("Which state is it?", ["Kansas"], "Kansas City"),
    ("Which state is it?", ["Saxony"], "Lower Saxony"),
    (ASK, ["education, education and education"], "Education, health and crime"),
    (ASK, ["Panzer"], "Luftwaffe\n\nB: Tank\n\nC: Panzer"),
    ("What sport does she play?", ["table tennis"], "Tennis"),
    ("In what city was he born?", ["Theresa, New York"], "New York City"),
    ("Who is the father of Per Krohg?", ["Christian Krogh"], "Per Krohg's father"),
    (ASK, ["The Who"], "It was not The Who."),
    (SAME, ["yes"], "Yes and no."),
    ("Which is older, Oxford or Cambridge?", ["Oxford"], "Oxford is not older; Cambridge is."),
    ("中国的首都是哪里？", ["北京"], "并非北京"),
    ("भारत की राजधानी क्या है?", ["दिल्ली"], "दिल्ली नहीं, मुंबई"),
    ("ما هي عاصمة مصر؟", ["القاهرة"], "ليست القاهرة بل الإسكندرية"),
    (ASK, ["World War I"], "WWII"),
    *[
        (ASK, ["Nile"], text)
        for text in (
            "It isn't the Nile; it's the Congo.",
            "The answer is not the Nile.",
            "It is **not** the Nile.",
            "It is _not_ the Nile.",
            "It cannot be the Nile.",
            "It is no longer the Nile.",
            "I don't think it's the Nile. It is the Congo.",
            "The Congo, as opposed to the Nile.",
            "Many believe it is the Nile, but it is the Congo.",
            "Nile / Congo / Niger",
        )
    ],
    *[
        (ASK, ["Lima"], text)
        for text in ("It is Cusco, not Lima.", "Lima, Cusco or Arequipa.", "Either Lima or Cusco.", "It isn't Lima.")
    ],
    *[
        (ASK, ["Lima"], text)
        for text in (
            "Lima is not the capital; Cusco is.",
            "Cusco rather than Lima",
            "Limassol",
            "",
            "Lima, Cusco, Arequipa",
        )
    ],
    *[
        (ASK, [gold], text)
        for gold, text in (("8", "1984"), ("-40", "40"), ("40", "-40"), ("2.5", "25"), ("5", "2.5"), ("200", "1,200"))
    ],
    *[
        (WHO, ["James Cameron"], text)
        for text in ("James Horner", "David Cameron", "James", "James Horner and Kirk Cameron")
    ],
    *[
        (ASK, [gold], text)
        for gold, text in (("Ireland", "Iceland"), ("Austria", "Australia"), ("Iran", "Iraq"), ("Niger", "Nigeria"))
    ],
    *[
        (ASK, [gold], text)
        for gold, text in (
            ("Virginia", "West Virginia"),
            ("New York", "York"),
            ("North Korea", "South Korea"),
            ("C++", "C#"),
        )
    ],
    *[(WHEN, ["20 July 1969"], text) for text in ("21 July 1969", "20 June 1969", "20 July 1968")],
    *[(SAME, ["no"], text) for text in ("Yes, both are in Norway.", "Yes, there is no doubt.", "I do not know.")],
    *[
        ("Where was it?", [gold], f"The one that you have in mind is {text}, as far as records show.")
        for gold, text in (
            ("University of Michigan", "the University of Texas"),
            ("Supreme Court of India", "the Supreme Court of Pakistan"),
            ("Atlanta, Georgia", "Savannah, Georgia"),
            ("Wembley Stadium in London", "Emirates Stadium in London"),
            ("sulfuric acid", "hydrochloric acid"),
            ("carbon dioxide", "carbon monoxide"),
            ("red blood cells", "white blood cells"),
        )
    ],
    (ASK, ["Star Wars: A New Hope"], "Star Wars: The Empire Strikes Back"),
    (WHO, ["J. R. R. Tolkien"], "Christopher Tolkien"),
    (WHO, ["John Lennon and Paul McCartney"], "John Lennon and Yoko Ono"),
    *[(WHEN, [gold], "In 1961.") for gold in ("the late 1960s", "the 19th century")],
    *[
        (ASK, [gold], text)
        for gold, text in (
            ("206", "About 208."),
            ("2:20 a.m.", "2:20 p.m."),
            ("10 am", "10pm"),
            ("US", "Let us see. Canada."),
            ("May", "It may be June."),
            ("I", "I think J"),
            ("八条", "十八条"),
            ("三", "三十三"),
            ("sodium nitrate", "sodium nitrite"),
            ("potassium chloride", "potassium chlorate"),
            ("0.71", "7.1%"),
        )
    ],
    *[
        (ASK, ["Lima"], text)
        for text in ("Lima/Cusco/Quito", "- Cusco\n- Lima\n- Quito", "1. Lima\n2. Cusco\n3. Quito")
    ],
    (WHO, ["Smith, John"], "Adam Smith"),
    (ASK, ["5 km"], "5 miles"),
    *[
        (ASK, [gold], text)
        for gold, text in (("3/4", "4/3"), ("3", "3/4"), ("3-1", "1-3"), ("O-", "O+"), ("1", "1. Phobos\n2. Deimos"))
    ],
    (ASK, ["Canberra"], "It is Sydney, although many people think it is Canberra."),
    (ASK, ["1914-1918"], "1916"),
    (ASK, ["2,579"], "2,580"),
    (ASK, ["Chile and Argentina"], "Chile and Peru"),
    (ASK, ["Henry VIII"], "Henry VII"),
    (ASK, ["Elizabeth I"], "Elizabeth II"),
    (ASK, ["Vitamin A"], "Vitamin C"),
    ("On what date was it?", ["20 July 1969"], "1969"),
    (RIVERS, ["Nile"], "The Rhine is longer than the Nile."),
    ("Who wrote Emma?", ["Jane Austen", "Emma"], "Emma is by George Eliot."),
    ("中国的首都是哪里？", ["北京"], "不是北京，是南京。"),
    ("राजधानी क्या है?", ["दिल्ली"], "दाल"),
]


@pytest.mark.parametrize(("question", "aliases", "response"), RIGHT)
def test_passes(question, aliases, response):
    found = grade(question, aliases, response, Rules())
    assert found.correct is True
    assert found.alias in aliases


@pytest.mark.parametrize(("question", "aliases", "response"), WRONG)
def test_fails(question, aliases, response):
    assert grade(question, aliases, response, Rules()).correct is False


def test_no_gold_and_another_script_are_ungraded():
    assert grade(ASK, [], "Lima", Rules()) == Grade(None, reason="no gold answer")
    assert grade(ASK, ["Beijing"], "北京", Rules()).correct is None
    assert grade(ASK, ["Beijing", "北京"], "南京", Rules()).correct is False


def test_the_papers_rules_are_literal():
    token, substring = Rules(protocol="paper"), Rules(protocol="paper", match="substring")
    assert grade(ASK, ["Lima"], "It is Cusco, not Lima.", token).correct
    assert not grade(ASK, ["8"], "eight", token).correct
    assert not grade(ASK, ["8"], "1984", token).correct
    assert grade(ASK, ["8"], "1984", substring).correct


def test_the_main_answer_alone_can_be_the_gold():
    assert not grade(ASK, ["Jane Austen", "Persuasion"], "Persuasion", Rules(gold="main")).correct


@given(
    st.text(max_size=60),
    st.text(min_size=1, max_size=30).map(str.strip).filter(bool),
    st.sampled_from(["default", "paper"]),
)
def test_each_gold_answer_given_as_the_reply_is_right(question, alias, protocol):
    assert grade(question, ["something else", alias], alias, Rules(protocol=protocol)).correct or not any(
        map(str.isalnum, alias)
    )
