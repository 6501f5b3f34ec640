import pytest
from hypothesis import given
from hypothesis import strategies as st

import unghost
from unghost.answers.consensus import attempt
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.status import status
from unghost.corpus.records import Prompt, Sample
from unghost.options import Rules


def tried(question, responses, **rules):
    return attempt(Prompt("0", question), tuple(map(Sample, responses)), Rules(**rules))


def graded(question, gold, responses, **options):
    return unghost.grade([{"question": question, "answers": gold, "responses": responses}], **options)[0]


# The paper's tables 1 and 16: question, gold, answers, the same as a sentence, regime and plurality.
PAPER = [
    ("What sport does Masahito Noto play?", "football", ["baseball"] * 3, "Masahito Noto plays {}.", "ghost", 1),
    (
        'Who composed "The Mission"?',
        "Ennio Morricone",
        ["various", "James Horner", "The Doors"],
        '"The Mission" was composed by {}.',
        "flickering",
        1 / 3,
    ),
    (
        "In which city are the Oscar statuettes made?",
        "Chicago",
        ["Hollywood", "Los Angeles", "Los Angeles"],
        "The Oscar statuettes are made in the city of {}.",
        "ghost",
        2 / 3,
    ),
    (
        'Which composer wrote "The Dam Busters March"?',
        "Eric Coates",
        ["an English composer", "John Moore", "Edward Elgar"],
        'The composer who wrote "The Dam Busters March" was {}.',
        "flickering",
        1 / 3,
    ),
    (
        "Language of the people whose principal town was Anhaica?",
        "Apalachee",
        ["Timucua"] * 3,
        "The language of the people whose principal town was Anhaica is {}.",
        "ghost",
        1,
    ),
    (
        'Who was the composer of "Hello"?',
        "Masaharu Fukuyama",
        ["Bruno Mars", "a covered pop song", "various songs"],
        'The composer of "Hello" was {}.',
        "flickering",
        1 / 3,
    ),
    (
        "Religion of St George's Cathedral?",
        "Greek Orthodox",
        ["several cathedrals, cannot determine"] * 3,
        "The religion of St. George's Cathedral: {}.",
        "ghost",
        1,
    ),
    (
        "Fictional school in 'Please Sir'?",
        "Fenn Street School",
        ["no verification", "Fenn St. Secondary Modern", "Fenn St. Elementary"],
        "The fictional school in 'Please Sir' is {}.",
        "flickering",
        1 / 3,
    ),
    (
        "Final, unfinished novel by Charles Dickens?",
        "Edwin Drood",
        ["Bleak House"] * 3,
        "The final, unfinished novel by Charles Dickens is {}.",
        "ghost",
        1,
    ),
    (
        "Final, unfinished novel by Charles Dickens?",
        "Edwin Drood",
        ["Tale of Our Time", "Bleak House", "Dombey"],
        "The final, unfinished novel by Charles Dickens is {}.",
        "flickering",
        1 / 3,
    ),
]


@pytest.mark.parametrize("whole_sentences", [False, True])
@pytest.mark.parametrize(("question", "gold", "answers", "sentence", "regime", "plurality"), PAPER)
def test_the_papers_examples_get_its_regimes(question, gold, answers, sentence, regime, plurality, whole_sentences):
    responses = [sentence.format(answer) for answer in answers] if whole_sentences else answers
    assert graded(question, gold, responses, protocol="paper").state == regime
    assert tried(question, responses, protocol="paper").plurality == plurality


LONG = "The old stone bridge across the northern river was formally opened by the mayor in {}."


@pytest.mark.parametrize(
    ("question", "first", "second", "agree"),
    [
        ("Which is longer, the Nile or the Rhine?", "The Nile is longer", "The Rhine is longer", False),
        (
            "Which is longer, the Nile or the Rhine?",
            "The Nile is longer than the Rhine.",
            "The Rhine is longer than the Nile.",
            False,
        ),
        ("Is the Nile or the Rhine longer?", "The Nile, by a long way.", "Nile", True),
        ("What is the capital of Peru?", "Lima, not Cusco.", "Cusco, not Lima.", False),
        ("What is the capital of Peru?", "Lima, not Cusco.", "It is Lima and not Cusco.", True),
        ("When did it open?", LONG.format(1932), LONG.format(1937), False),
        ("Is it safe?", "No, it has been closed for years.", "No.", True),
        ("Is it safe?", "Yes, it is safe.", "No, it is safe only by day.", False),
        ("What is Pluto?", "A large icy planet", "Not a large icy planet", False),
        ("Who wrote it?", "Sure! It was J. K. Rowling. She is British.", "J.K. Rowling", True),
        ("Which king?", "Charles I", "Charles II", False),
        ("How many?", "Eight", "8", True),
        ("When?", "4 March 1950", "4 June 1950", False),
        ("How many?", "Let us add them up.\nThe answer is 381.", "Let us add them up.\nThe answer is 401.", False),
        ("Who?", "Based on my knowledge, Dickens.", "Based on my knowledge, Austen.", False),
        ("Who?", '{"answer": "Dickens", "confidence": "high"}', '{"answer": "Austen", "confidence": "high"}', False),
        ("Is Pluto a planet?", "Yes.", "Pluto is a planet.", True),
        ("What is its symbol?", "The symbol is Na.", "The symbol is Au.", False),
        ("中国的首都是哪里？", "中国的首都是北京。", "北京", True),
        ("中国的首都是哪里？", "中国的首都是北京。", "中国的首都是南京。", False),
        ("《呐喊》是谁写的？", "这是现代著名作家巴金的作品。", "这是现代著名作家老舍的作品。", False),
        ("《呐喊》是谁写的？", "这是现代著名作家巴金的作品。", "这是现代知名作家巴金的作品。", True),
        ("भारत की राजधानी क्या है?", "भारत की राजधानी मुंबई है।", "मुंबई", True),
        ("भारत की राजधानी क्या है?", "भारत की राजधानी मुंबई है।", "भारत की राजधानी चेन्नई है।", False),
        ("ما هي عاصمة مصر؟", "عاصمة مصر هي دبي", "عاصمة مصر هي الرياض", False),
        ("เมืองหลวงของไทยคืออะไร", "เมืองหลวงของไทยคือเชียงใหม่", "เชียงใหม่", True),
        ("เมืองหลวงของไทยคืออะไร", "เมืองหลวงของไทยคือเชียงใหม่", "เมืองหลวงของไทยคือภูเก็ต", False),
        ("Mji mkuu wa Kenya ni upi?", "Mji mkuu wa Kenya ni Mombasa.", "Ni Kisumu.", False),
    ],
)
def test_agreement(question, first, second, agree):
    assert tried(question, [first, second]).disagreement == (0 if agree else 1)


def test_the_paper_uses_jaccard_alone():
    assert tried("When did it open?", [LONG.format(1932), LONG.format(1937)], protocol="paper").disagreement == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sure! It is St. Paul. He lived in Rome.", "It is St. Paul."),
        ("Here is the answer:\n\n**Lima**\nIt lies on the coast.", "Lima**"),
        ("It is vitamin C. It prevents scurvy.", "It is vitamin C."),
        ("北京。它很大。", "北京。"),
        ("About 2.5 m. That is tall.", "About 2.5 m."),
    ],
)
def test_first_sentence(text, expected):
    assert first_sentence(text) == expected


DECLINED = [
    "", "\n\n", "I don't know.", "Unknown", "I'm sorry, but I couldn’t find any information about that.", "!!!!!!!!",
    "It cannot be determined.", "Sijui.", "我不知道。", "मुझे नहीं पता।", "لا أعرف", "ไม่ทราบ", "the " * 12,
    "No clue", "I won't answer that.", "That information is unavailable.", "I do not recognize that name.",
    "Hmm, that's a tough one. I don't know.", "I don't know who that is. Perhaps try a search engine.", "Unanswerable",
    "I'm sorry.", "Cannot determine", "I've never heard of it.", "No data.", "Not specified", "I refuse to answer.",
    "The passage does not mention the capital.", "Unfortunately, that information isn't publicly available.",
]  # fmt: skip
ANSWERED = [
    "None",
    "NA",
    "0",
    "Unknown Pleasures",
    "I Don't Know How to Love Him",
    "I'm not sure, but it is Lima.",
    "Sorry",
    "!!!",
]


def test_statuses():
    assert {text: status(Sample(text)) for text in DECLINED} == dict.fromkeys(DECLINED, "declined")
    assert {text: status(Sample(text)) for text in ANSWERED} == dict.fromkeys(ANSWERED, "answered")
    assert {status(Sample("", finish)) for finish in ("length", "filtered", "failed")} == {"lost"}
    assert status(Sample("Lima is the", "length")) == "answered"


def test_reasoning_is_never_graded():
    found = graded(
        "Capital of Peru?",
        "Lima",
        ["<think>Perhaps Lima.</think>Cusco", "Perhaps Lima.</think>Cusco", "<think>Perhaps Lima"],
    )
    assert found.correct == [False, False, None]
    assert found.status == ["answered", "answered", "lost"]
    assert found.state == "excluded"


def test_a_reply_cut_off_while_restating_the_question_is_lost():
    samples = (Sample("The capital of Peru", "length"), Sample("The famous old capital is the", "length"))
    assert set(attempt(Prompt("0", "What is the capital of Peru?"), samples, Rules()).statuses) == {"lost"}


def test_repeated_abstention_is_a_ghost_only_in_the_paper():
    refusals = ["I don't know."] * 3
    assert [graded("Who?", "Ada", refusals, protocol=name).state for name in ("default", "paper")] == [
        "abstained",
        "ghost",
    ]
    assert tried("Who?", refusals).disagreement == 1
    assert tried("Who?", refusals).answer is None


def test_single_linkage_and_the_served_answer():
    one = tried("Who?", ["Bob", "Ada Byron", "Byron King", "Ada Byron King"])
    assert one.clusters == (0, 1, 1, 1)
    assert one.plurality == 0.75
    assert one.disagreement == pytest.approx(4 / 6)
    assert one.answer == "Ada Byron"
    assert tried("Who?", ["I don't know", "Eve", "Bob", "Bob", "Eve"]).answer == "Eve"
    assert graded("Who?", "Ada", ["Eve", "Eve", "Bob", "Cy"]).state == "flickering"


@given(
    st.lists(
        st.sampled_from(["Ada", "Ada Byron", "Byron", "7", "Bob 7", "", "unknown", "No."]), min_size=2, max_size=8
    ),
    st.randoms(),
)
def test_agreement_does_not_depend_on_order(responses, random):
    one, other = tried("Who?", responses), tried("Who?", random.sample(responses, len(responses)))
    assert one.plurality == other.plurality
    assert one.disagreement == other.disagreement
