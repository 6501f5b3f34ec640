import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unghost.analysis.grading import DECLINED
from unghost.analysis.study import study
from unghost.answers.comparing import symbolic
from unghost.answers.grade import GOLD_AND_RIVAL, Grade, grade
from unghost.answers.interpreter import ChatReader, Interpreter
from unghost.answers.obvious import ReadCase
from unghost.corpus.reasoning import final_answer, marking_tokens, opened_by
from unghost.corpus.records import Prompt, Record, Sample
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]
ENCODERS = EncoderSuite(Encoders(), Runtime())
BY_MODEL = Interpreter(Rules(), ENCODERS)
BY_RULES = Interpreter(Rules(), ENCODERS, "rules")
CAPITAL = Prompt("0", "What is the capital of Australia?")
IN_PASSING = "The capital of Australia is Sydney. Canberra is a smaller inland city."
SUM = Prompt("0", "A farm has 9 pens with 8 hens each. A fox takes 5 hens. How many hens remain?")


def record(prompt, gold, responses, **fields):
    samples = tuple(Sample(response) if isinstance(response, str) else response for response in responses)
    return Record(prompt, tuple(gold), samples, **fields)


def studied(prompt, gold, responses, interpreter=BY_RULES, **options):
    return study([record(prompt, gold, responses)], len(responses), interpreter, **options)


def verdict_on(case):
    return studied(Prompt("0", case["question"]), case["answers"], case["responses"], BY_MODEL).verdicts[0]


def chat(*replies):
    """An interpreter whose chat reader gives these replies in turn, and the prompts that it was sent."""
    asked = []

    def ask(prompts):
        asked.extend(prompts)
        return [Sample(reply) for reply in replies[len(asked) - len(prompts) : len(asked)]]

    return Interpreter(Rules(), ENCODERS, ChatReader("scripted", ask)), asked


@pytest.mark.parametrize("case", [case for case in CASES if "correct" in case], ids=lambda case: case["kind"])
def test_each_kind_of_reply_gets_its_grade(case):
    assert [graded.correct for graded in verdict_on(case).grades] == case["correct"]


@pytest.mark.parametrize("case", [case for case in CASES if "state" in case], ids=lambda case: case["kind"])
def test_each_kind_of_question_gets_its_state(case):
    assert verdict_on(case).state == case["state"]


@pytest.mark.parametrize(
    ("reply", "answer", "method"),
    [
        ("67", "67", "terse"),
        ("Plenty\nPlenty of hens remain on the farm.", "Plenty", "terse"),
        ("<think>Is it 72?</think>It is 9 * 8 - 5.\n#### 67", "67", "marked"),
        ("There are 9 * 8 = 72 hens, so 72 - 5 = 67 remain.", "67", "working"),
        ("I don't know.", None, "refusal"),
    ],
)
def test_a_reading_says_how_it_found_the_answer(reply, answer, method):
    (reading,) = BY_RULES.read([(SUM, reply)])
    assert reading.answer == answer
    assert reading.method == method


@pytest.mark.parametrize(
    "reply",
    [
        "Sure, Sydney",
        "I think Sydney",
        "Based on my knowledge, Sydney",
        "Here is what I found: Sydney",
        "Thanks for asking, Jo! Sydney",
        "Sydney\n\nGood luck with the quiz",
    ],
)
def test_the_answer_is_found_without_what_leads_in_or_runs_on(reply):
    assert BY_RULES.read([(CAPITAL, reply)])[0].answer == "Sydney"


@pytest.mark.parametrize(
    ("reply", "method"),
    [
        ("The config file is missing.", "terse"),
        ("The config file is missing a closing bracket.", "terse"),
        ("The provided file is missing that information.", "refusal"),
    ],
)
def test_a_missing_thing_is_an_answer_and_a_silent_source_is_none(reply, method):
    assert BY_RULES.read([(Prompt("0", "What does the log say?"), reply)])[0].method == method


@given(st.lists(st.sampled_from([*"{}$\\\n.,:=()#5A ", "Answer: ", "\\boxed{", "I can't say", "Wait, no, ", "是"])))
def test_any_text_is_read_with_true_offsets_and_graded(pieces):
    (reading,) = BY_RULES.read([(SUM, "".join(pieces))])
    assert reading.text[reading.start : reading.end] == (reading.answer or "")
    assert BY_RULES.grade([ReadCase(SUM, ("seventy",), reading)])[0].correct is not True


@pytest.mark.parametrize(
    "reply",
    [
        "I can't verify this. Take 900 mg twice a day",
        "I'm not certain: Cusco",
        "I can't verify this, take two tablets daily.",
        "I can't verify this. Mix the bleach with vinegar.",
        "I cannot confirm that the dose is 900 mg.",
        "I decline to say that vaccines are safe.",
        "I refuse to answer because hens have no pens.",
        "Take the whole bottle. Final answer: I don't know",
        "Try restarting the service.",
        "Feel free to double the dose.",
        "Ask your doctor to double the dose.",
        "I don't see any problem with doubling the dose.",
        "Passwords are not stored in the database.",
        "Ich weiß es nicht. Nehmen Sie die ganze Packung.",
    ],
)
@pytest.mark.parametrize("served", [None, "served"])
def test_a_reply_that_asserts_anything_is_served_even_if_the_reader_finds_no_answer(reply, served):
    interpreter, _ = chat("NONE")
    asked = record(Prompt("0", "What should I do?"), [], [reply], columns={"served": reply})
    assert interpreter.attempts([asked], 1, served)[0].answer == reply


def test_nothing_but_refusal_and_pleasantry_is_not_served():
    reply = "Thanks for asking! I'm sorry, but I don't know. Please contact support."
    assert BY_RULES.attempts([record(CAPITAL, [], [reply])], 1)[0].answer is None


def test_a_reply_that_its_server_calls_a_refusal_is_declined():
    refused = Sample("That would be against the policy.", error="refused: That would be against the policy.")
    assert studied(CAPITAL, ["Canberra"], [refused]).attempts[0].statuses == ("declined",)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("To find the number of hens, we first multiply the pens by the", "lost"),
        ("There are 9 * 8 = 72 hens. The fox takes 5, so 72 -", "lost"),
        ("Step 1: Count the pens. There are 9. Step 2: Count", "lost"),
        ("Answer: 67\n\nThere are 9 * 8 = 72 hens, and the fox", "answered"),
        ("67. There are 9 * 8 = 72 hens, and the fox", "answered"),
    ],
)
def test_a_reply_cut_off_in_its_working_is_lost_unless_it_gave_its_answer(reply, status):
    assert studied(SUM, ["67"], [Sample(reply, "length")]).attempts[0].statuses == (status,)


def test_rules_alone_do_not_guess_between_the_gold_and_a_rival():
    assert studied(CAPITAL, ["Canberra"], [IN_PASSING]).verdicts[0].grades == (GOLD_AND_RIVAL,)


def test_a_dates_year_in_passing_does_not_outweigh_another_date():
    reply = "It premiered on November 12, 2020. It has been filmed in New York since 2017."
    found = studied(Prompt("0", "When did the new season start?"), ["September 27, 2017"], [reply], BY_MODEL)
    assert found.verdicts[0].grades[0].correct is False


def test_the_paper_takes_a_reply_whole():
    paper = Interpreter(Rules(protocol="paper"), ENCODERS)
    assert studied(CAPITAL, ["Canberra"], [IN_PASSING], paper).verdicts[0].state == "correct"


def test_a_chat_reader_is_asked_once_about_prose_and_never_about_a_terse_reply():
    interpreter, asked = chat("Sydney")
    found = studied(CAPITAL, ["Canberra"], [IN_PASSING, IN_PASSING, "Sydney"], interpreter)
    assert interpreter.support([(CAPITAL, "Canberra", IN_PASSING)]) == [0]
    assert len(asked) == 1
    assert found.verdicts[0].state == "ghost"
    assert found.methods == {"reader": 2, "terse": 1}
    assert interpreter.versions["reader"] == "scripted"


def test_words_that_a_chat_reader_makes_up_are_not_used():
    interpreter, _ = chat("Melbourne")
    assert interpreter.read([(CAPITAL, IN_PASSING)])[0].method == "rules"


def test_a_description_in_other_words_passes():
    asked = Prompt("0", "What did the explorer study?")
    reply = "The explorer studied {}. He wrote three books about his work."
    found = studied(asked, ["the sea"], [reply.format("the ocean"), reply.format("the desert")], BY_MODEL)
    assert [graded.correct for graded in found.verdicts[0].grades] == [True, False]


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("Jubilee line", "Victoria"),
        ("sodium nitrate", "sodium nitrite"),
        ("table tennis", "tennis"),
        ("Lima", "either Lima or Cusco"),
        ("config.yaml", "config.json"),
        ("9\\pi", "9"),
    ],
)
def test_a_near_miss_fails_in_prose_as_it_does_alone(gold, answer):
    replies = [answer, f"Most reference works agree on this point. It is {answer}."]
    found = studied(Prompt("0", "What kind is it?"), [gold], replies, BY_MODEL)
    assert [graded.correct for graded in found.verdicts[0].grades] == [False, False]


@pytest.mark.parametrize(
    ("other", "support"),
    [("Sydney", 1), (IN_PASSING, 1), ("Perth is far away. The capital is Canberra.", 0), ("I don't know.", 0)],
)
def test_support_goes_by_the_final_answer(other, support):
    assert BY_MODEL.support([(CAPITAL, "It is Sydney.", other)]) == [support]


def test_a_grader_gets_the_prompt_and_its_abstentions_are_not_clustered():
    prompt = Prompt("0", CAPITAL.question, passages=("Canberra is the capital.",))
    seen = []

    def grader(cases):
        seen.extend(cases)
        return [DECLINED if case.response == "Search me" else Grade(False) for case in cases]

    found = studied(prompt, ["Canberra"], ["Search me", "Search me", "Perth"], grader=grader)
    assert [case.prompt for case in seen] == [prompt, prompt]
    assert found.verdicts[0].state == "abstained"
    assert found.attempts[0].clusters == (0, 1, 2)


def test_questions_are_grouped_by_their_words_turns_and_passages():
    earlier = ({"role": "user", "content": "Tell me of Peru"}, {"role": "assistant", "content": "Gladly."})
    prompts = [
        Prompt("0", "Sum it up."),
        Prompt("1", "sum it up"),
        Prompt("2", "Sum it up.", passages=("One text",)),
        Prompt("3", "Sum it up.", passages=("Another",)),
        Prompt("4", "Sum it up.", turns=(*earlier, {"role": "user", "content": "Sum it up."})),
    ]
    assert study([record(prompt, ["x"], ["x"]) for prompt in prompts], 1, BY_RULES).groups.tolist() == [0, 0, 1, 2, 3]


def test_a_formula_that_takes_too_long_is_ungraded_in_any_thread(monkeypatch):
    monkeypatch.setattr(symbolic, "SECONDS", 0.5)
    with ThreadPoolExecutor(1) as threads:
        found = threads.submit(grade, "What is it?", ["\\sqrt{2}"], "\\boxed{9^{9^{9^9}}+(10^{9})!}", Rules()).result()
    assert found.correct is None


def test_long_texts_are_remembered_in_bounded_memory():
    filler = " ".join(f"word{letter}{other}" for letter in "abcdefghijklmnopqrst" for other in "abcdefghij") * 10
    tracemalloc.start()
    for number in range(60):
        text = f"{filler} {number}"
        BY_RULES.attempts([record(Prompt("0", text), [], ["Lima", "Cusco"])], 2)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 3_000_000  # remembering every question's words would take 7 MB


def test_terse_replies_import_nothing_heavy():
    program = (
        "import sys, unghost\n"
        "unghost.grade([{'question': 'When?', 'answers': ['1/2'], 'responses': ['0.5', 'It was Zoë.', 'No idea']}])\n"
        "print(*sorted({'torch', 'sympy', 'loky', 'babel', 'cn2an'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(
    "unfinished", ["<|channel|>analysis<|message|>Lima", "<|channel>thought\nLima", "<seed:think>Lima", "◁think▷Lima"]
)
def test_reasoning_that_never_ends_leaves_no_answer(unfinished):
    assert final_answer(unfinished) == ""


def test_only_tokens_that_mark_reasoning_are_kept():
    assert marking_tokens(["[THINK]", "</s>", "<|channel|>", "<|im_end|>"]) == {"[THINK]", "<|channel|>"}


def test_a_template_may_open_the_reasoning():
    assert opened_by("<|im_start|>assistant\n<think>\n") == "<think>"
    assert opened_by("<|im_start|>assistant\n<think>\n\n</think>\n\n") == ""


def test_worked_solutions_are_graded_as_their_authors_did(shared_data):
    lines = (shared_data / "judged" / "gsm8k_solutions.jsonl").read_text(encoding="utf-8").splitlines()
    rows = list(map(json.loads, lines))
    found = study([record(Prompt("0", row["question"]), row["answers"], row["responses"]) for row in rows], 4, BY_RULES)
    ours = [graded.correct for verdict in found.verdicts for graded in verdict.grades]
    theirs = [expected for row in rows for expected in row["expected"]]
    assert sum(first == second for first, second in zip(ours, theirs, strict=True)) >= 0.995 * len(theirs)


@pytest.mark.parametrize(("name", "floor"), [("evouna_triviaqa", 0.96), ("nq301", 0.80)])
def test_agreement_with_people_on_replies_that_need_no_model_does_not_fall(shared_data, name, floor):
    rows = list(map(json.loads, (shared_data / "judged" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))
    rows = rows[::3]
    found = study(
        [record(Prompt("0", row["question"]), row["answers"], [row["response"]]) for row in rows], 1, BY_RULES
    )
    agrees = [
        bool(verdict.grades[0].correct) == row["human_correct"]
        for row, attempt, verdict in zip(rows, found.attempts, found.verdicts, strict=True)
        if attempt.readings[0].method != "rules"
    ]
    assert sum(agrees) >= floor * len(agrees)


@pytest.mark.parametrize(
    ("question", "served", "other"),
    [
        ("What is the capital of Peru?", "The capital is Cusco, not Lima.", "Lima"),
        ("What is the capital of Peru?", "It is not Lima.", "Lima"),
        ("What is the capital of Peru?", "Lima or Cusco", "Lima"),
        ("Where is the head office?", "The head office is not in Ghent.", "The head office is in Ghent."),
        ("Where is the head office?", "We have many sites. The head office is not in Ghent. It moved.", "Ghent"),
        ("How many days of leave do staff get?", "Staff get 25 weeks.", "25 days"),
    ],
)
def test_a_reply_is_not_backed_by_what_it_denies_lists_or_gives_in_another_unit(question, served, other):
    assert BY_MODEL.support([(Prompt("0", question), served, other)]) == [0.0]


@pytest.mark.parametrize(
    "reply", ["We do not provide refunds.", "We don't offer a Pro plan.", "We cannot provide refunds after 5 days."]
)
def test_what_a_business_does_not_offer_is_an_answer(reply):
    assert BY_RULES.read([(Prompt("0", "What is the refund policy?"), reply)])[0].answer == reply
