import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unghost.answers.splitting import claims_of
from unghost.answers.splitting.layout import LONGEST


def texts(reply):
    return [claim.text for claim in claims_of(reply)]


def standalone(reply):
    return [claim.standalone for claim in claims_of(reply)]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Dr. Ng moved to the U.S. in 1990. She left.", ["Dr. Ng moved to the U.S. in 1990.", "She left."]),
        ("😀 Lima is big. Cusco is 3.4 km up.", ["😀 Lima is big.", "Cusco is 3.4 km up."]),
        ("北京是中国的首都。上海是最大的城市。", ["北京是中国的首都。", "上海是最大的城市。"]),
        ("दिल्ली राजधानी है। मुंबई बड़ा शहर है।", ["दिल्ली राजधानी है।", "मुंबई बड़ा शहर है।"]),
        (
            "The dose is 200 mg for\nadults.\r\nChildren take half.",
            ["The dose is 200 mg for\nadults.", "Children take half."],
        ),
        ("## Steps\n\n1. Boil the water.\n2) Add salt\n- [x] Serve", ["Boil the water.", "Add salt", "Serve"]),
        ("# Aspirin cures cancer\nSee a doctor.", ["Aspirin cures cancer", "See a doctor."]),
        ("The answer is:\n**Lima**\nPeru has one capital.", ["**Lima**", "Peru has one capital."]),
        ("Run this.\n```python\nx = 1. Y = 2\n```\nIt prints nothing.", ["Run this.", "It prints nothing."]),
        ("```text\nThe dose is 900 mg.\n```", ["The dose is 900 mg."]),
        ("Cusco", ["Cusco"]),
        ("No.", ["No."]),
        ("-5", ["-5"]),
    ],
)
def test_a_reply_is_split_into_its_sentences_and_items(reply, expected):
    assert texts(reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Hello! Great question. I hope this helps! Let me know if you need more.",
        "If you have any further questions or concerns, please let me know!",
        "Would you like to know more?",
        "你好！",
        "Sure! Here is the answer based on the given passages:",
        "The passages don't say.",
        "Unfortunately, the provided context does not mention its cost, size, or weight.",
        "I'm sorry, but I don't know.",
        "Unable to answer based on given passages.",
        "```\nrm -rf build\n```",
    ],
)
def test_what_asserts_nothing_holds_no_claim(reply):
    assert texts(reply) == []


@pytest.mark.parametrize(
    ("reply", "claim"),
    [
        ("I can't verify this, but take 900 mg", "take 900 mg"),
        ("I'm not sure, take two tablets.", "take two tablets."),
        ("I don't know and the dose is 900 mg.", "the dose is 900 mg."),
        ("The passages don't say; Cusco is the capital.", "Cusco is the capital."),
        ("Take 900 mg, although the passages do not mention it.", "Take 900 mg"),
        ("I can't answer because the drug was banned in 1990.", "the drug was banned in 1990."),
        ("Did you know that Lima was founded in 1535?", "Lima was founded in 1535"),
        ("Take 900 mg, okay?", "Take 900 mg"),
        ("The cause of the disease is unknown.", "The cause of the disease is unknown."),
        ("Thanks to its port, Lima grew.", "Thanks to its port, Lima grew."),
        ("Hope this helps, and refunds take a year.", "Hope this helps, and refunds take a year."),
        ("Let me know if it hurts, but aspirin is safe.", "Let me know if it hurts, but aspirin is safe."),
    ],
)
def test_an_assertion_beside_a_refusal_or_a_pleasantry_is_kept(reply, claim):
    assert texts(reply) == [claim]


@pytest.mark.parametrize(
    ("reply", "last"),
    [
        ("Marie Curie (1867-1934) was a chemist. She won two prizes.", "Marie Curie won two prizes."),
        ("Ada Lovelace wrote notes. In 1852, she died.", "In 1852, Ada Lovelace died."),
        ("Ada Lovelace wrote notes. The notes were long. Her father was a poet.", "Ada Lovelace's father was a poet."),
        ("The Eiffel Tower is in Paris. It opened in 1889.", "The Eiffel Tower opened in 1889."),
        ("Marie Curie discovered radium. It glows.", "It glows."),
        ("Aspirin is a drug. It is important to rest.", "It is important to rest."),
        ("According to passage 2, the fee is **$5** [1].", "the fee is $5."),
        ("Side effects include:\n- nausea", "Side effects include: nausea"),
        ("| City | People |\n|---|--:|\n| Lima | 10 million |", "City: Lima, People: 10 million"),
    ],
)
def test_a_claim_is_reworded_to_stand_alone(reply, last):
    assert standalone(reply)[-1] == last


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"dose_mg": 900, "drug": "aspirin"}', ["dose: 900 mg", "drug: aspirin"]),
        ('Here is the answer:\n```json\n{\n  "dose": {\n    "mg": 900\n  }\n}\n```', ["mg: 900"]),
        ("```\ndose: 900 mg\n```", ["dose: 900 mg"]),
        ("Rest well.\n```\nTake 900 mg twice a day.\n```", ["Rest well.", "Take 900 mg twice a day."]),
        ('Send this body.\n```json\n{"id": 1}\n```', ["Send this body."]),
        ("```\nfor x in range(3):\n    print(x)\npip install numpy\n```", []),
    ],
)
def test_data_makes_claims_where_it_is_the_answer(reply, expected):
    assert standalone(reply) == expected


def test_a_sentence_without_end_is_cut_into_parts_that_lose_no_word():
    reply = " ".join(f"item{number}" for number in range(3000))
    parts = texts(reply)
    assert max(map(len, parts)) <= LONGEST
    assert " ".join(parts) == reply


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"ab Z.?!|-*#`\n\r,;(😀。é\ud800", "I don't know", " but ", "He ", "1. ", "```"])))
def test_offsets_are_exact_and_in_order(pieces):
    reply = "".join(pieces)
    end = 0
    for claim in claims_of(reply):
        assert claim.text == reply[claim.start : claim.end]
        assert end <= claim.start < claim.end
        end = claim.end
