import pytest
from scipy.special import expit

from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt, Record, Sample
from unghost.errors import InputError, Unavailable
from unghost.guard.default import shipped_weights
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime
from unghost.verifiers.documents import open_documents, verifier
from unghost.verifiers.protocol import Passage, Stance, Statement

# Model-written, about an invented company.
HANDBOOK = {
    "leave.md": "# Leave\n\nFull-time staff get 25 days of paid annual leave each year, and may carry over "
    "five days to\nMarch. Requests must be sent 30 days ahead.\n",
    "office.md": "# The office\n\nThe head office is in Ghent. Pets are not allowed in the office.\n",
    "people.html": "<h1>People</h1><p>Expense claims are approved by Ines Okoro, who leads the finance team.</p>",
    "travel.md": "# Travel\n\n| City | Hotel limit a night |\n|---|---|\n| London | £180 |\n| Leeds | £95 |\n",
    "finance team.txt": "The finance team works on the fourth floor.",
    "假期.txt": "员工每年有25天年假。公司总部位于杭州。",
}
LEAVE = "How many days of annual leave do staff get?"


@pytest.fixture(scope="module")
def interpreter():
    return Interpreter(Rules(), EncoderSuite(Encoders(), Runtime()))


@pytest.fixture
def handbook(tmp_path):
    (tmp_path / "handbook").mkdir()
    for name, text in HANDBOOK.items():
        (tmp_path / "handbook" / name).write_text(text)
    return tmp_path / "handbook"


@pytest.fixture
def documents(handbook, interpreter):
    return open_documents(handbook, interpreter, interpreter.encoders)


@pytest.fixture
def without_models(monkeypatch):
    def absent(extra, purpose):
        raise Unavailable(f"{purpose} needs the {extra} extra")

    monkeypatch.setattr(verifier, "require", absent)
    suite = EncoderSuite(Encoders(nli="absent", span_reader="absent", reranker="absent"), Runtime())
    return lambda source: open_documents(source, Interpreter(Rules(), suite, "rules"), suite)


def verdict(documents, question, answer):
    [evidence] = documents.verify([Statement(Prompt("q", question), answer, answer)])
    return evidence


def is_flagged(evidence, interpreter, question, answer, sure):
    """Under the default guard, for one response, or for ten that are alike and have no doubtful token."""
    samples = (Sample(answer, logprobs=(0.0, 0.0), entropies=(0.0, 0.0)),) * 10 if sure else (Sample(answer),)
    [attempt] = interpreter.attempts([Record(Prompt("q", question), (), samples)], len(samples))
    weights = shipped_weights()
    drivers = weights.drivers(weights.own_drivers(attempt), [evidence])
    return expit(weights.bias + sum(drivers.values())) > weights.threshold


@pytest.mark.parametrize(
    ("question", "right", "wrong", "source", "words"),
    [
        (LEAVE, "Twenty-five days", "30 days", "leave.md", "25 days of paid annual leave each year, and may"),
        ("Where is the head office?", "Our head office is in Ghent.", "Brussels", "office.md", "is in Ghent."),
        ("Who approves expense claims?", "Ines Okoro", "Tom Weller", "people.html", "approved by Ines Okoro"),
        ("What is the hotel limit in Leeds?", "£95", "£120", "travel.md", "| Leeds | £95 |"),
        ("Is the head office in Brussels or Ghent?", "Ghent", "Brussels", "office.md", "is in Ghent."),
        ("Are pets allowed in the office?", "No", "Yes", "office.md", "Pets are not allowed"),
    ],
)
def test_a_handbook_backs_a_right_answer_and_flags_a_repeated_wrong_one(
    documents, interpreter, question, right, wrong, source, words
):
    backed = verdict(documents, question, right)
    assert backed.stance is Stance.SUPPORTS
    assert not is_flagged(backed, interpreter, question, right, sure=False)
    denied = verdict(documents, question, wrong)
    assert denied.stance is Stance.CONTRADICTS
    assert denied.source == source
    assert words in denied.quote
    assert denied.quote in HANDBOOK[source]
    assert is_flagged(denied, interpreter, question, wrong, sure=True)


@pytest.mark.parametrize("question", ["Who painted the Mona Lisa?", "How many days does the moon take to orbit?"])
def test_a_question_that_is_not_covered_meets_silence(documents, interpreter, question):
    evidence = verdict(documents, question, "27")
    assert evidence.stance is Stance.SILENT
    assert not is_flagged(evidence, interpreter, question, "27", sure=False)


def test_a_yes_or_no_question_that_the_passage_leaves_open_meets_silence(documents):
    assert verdict(documents, "Is there parking at the head office?", "Yes").stance is Stance.SILENT


@pytest.mark.parametrize(
    ("question", "answer", "stance"),
    [
        ("Which was founded first, Norvane or Teldric?", "Teldric", Stance.SUPPORTS),
        ("Which was founded first, Norvane or Teldric?", "Norvane", Stance.CONTRADICTS),
        ("Which was founded more recently, Norvane or Teldric?", "Norvane", Stance.SUPPORTS),
        ("Which was founded first, Norvane or Quillon?", "Norvane", Stance.SILENT),
        ("Which is larger, Norvane or Teldric?", "Norvane", Stance.SILENT),
    ],
)
def test_which_came_first_is_settled_by_the_year_in_each_passage(interpreter, question, answer, stance):
    firms = [
        {"title": "Norvane", "text": "Norvane is a shipping firm. It was founded in 1988, and owns a ship of 1902."},
        {"title": "Teldric", "text": "Teldric is a maker of pumps. It was founded in 1954."},
        {"title": "Quillon", "text": "Quillon is a bakery in Leeds."},
    ]
    assert verdict(open_documents(firms, interpreter, interpreter.encoders), question, answer).stance is stance


@pytest.mark.parametrize("by_models", [True, False])
@pytest.mark.parametrize(
    ("question", "reply", "quote"),
    [
        ("Where is the head office?", "The head office is not in Ghent.", "The head office is in Ghent."),
        ("Where is the head office?", "Not Ghent", "The head office is in Ghent."),
        ("What is the hotel limit in Leeds?", "£180", "| Leeds | £95 |"),
    ],
)
def test_words_that_are_denied_or_in_another_row_contradict(
    request, handbook, interpreter, by_models, question, reply, quote
):
    if by_models:
        documents = request.getfixturevalue("documents")
    else:
        documents = request.getfixturevalue("without_models")(handbook)
    evidence = verdict(documents, question, reply)
    assert evidence.stance is Stance.CONTRADICTS
    assert evidence.quote == quote
    assert is_flagged(evidence, interpreter, question, reply, sure=True)


def test_the_same_number_in_another_unit_contradicts(documents):
    assert verdict(documents, LEAVE, "Staff get 25 weeks.").stance is Stance.CONTRADICTS


def test_a_denial_that_the_passage_shares_is_backed(without_models, handbook):
    evidence = verdict(without_models(handbook), "What about pets in the office?", "Pets are not allowed.")
    assert evidence.stance is Stance.SUPPORTS


def test_a_name_from_another_row_of_an_html_table_is_not_backed(without_models, tmp_path):
    rows = [("Team", "Lead"), ("Sales", "Okoro"), ("Design", "Weller")]
    cells = "".join(f"<tr><td>{team}</td><td>{lead}</td></tr>" for team, lead in rows)
    (tmp_path / "teams.html").write_text(f"<table>{cells}</table>")
    documents = without_models(tmp_path / "teams.html")
    assert verdict(documents, "Who leads the design team?", "Okoro").stance is Stance.SILENT
    assert verdict(documents, "Who leads the design team?", "Weller").stance is Stance.SUPPORTS


def test_another_script_is_compared_by_its_words(documents):
    assert verdict(documents, "公司总部位于哪里？", "杭州").quote == "公司总部位于杭州。"
    assert verdict(documents, "员工每年有多少天年假？", "25天").stance is Stance.SUPPORTS
    assert verdict(documents, "员工每年有多少天年假？", "30天").stance is Stance.CONTRADICTS


def test_references_are_the_passages_that_bear_on_a_reply(documents):
    prompts = [Prompt("1", "Where is the head office?"), Prompt("2", "Who painted the Mona Lisa?")]
    covered, uncovered = documents.references(
        prompts, [["Staff get 40 days of annual leave."], ["Leonardo painted it in March."]]
    )
    assert {passage.source for passage in covered} == {"office.md", "leave.md"}
    assert uncovered == []


def test_words_alone_find_another_number(without_models, handbook, interpreter):
    documents = without_models(handbook)
    assert verdict(documents, LEAVE, "25 days").stance is Stance.SUPPORTS
    denied = verdict(documents, LEAVE, "30 days")
    assert denied.stance is Stance.CONTRADICTS
    assert is_flagged(denied, interpreter, LEAVE, "30 days", sure=True)


def test_words_alone_do_not_call_a_missing_name_a_contradiction(without_models, handbook):
    assert verdict(without_models(handbook), "Where is the head office?", "Brussels").stance is Stance.SILENT


@pytest.mark.parametrize(
    ("found", "source"),
    [
        (["The head office is in Ghent."], None),
        ("The head office is in Ghent.", None),
        ([Passage("The head office is in Ghent.", "wiki/7")], "wiki/7"),
        ([{"text": "The head office is in Ghent.", "source": "wiki/8"}], "wiki/8"),
    ],
)
def test_any_function_can_retrieve(without_models, found, source):
    evidence = verdict(without_models(lambda query: found), "Where is the head office?", "Ghent")
    assert evidence.stance is Stance.SUPPORTS
    assert evidence.source == source


def test_a_retriever_that_fails_is_silent_and_its_message_stays_out_of_the_verdict(without_models):
    def down(query):
        raise ConnectionError("key=secret")

    evidence = verdict(without_models(down), "Where is the head office?", "Ghent")
    assert evidence.failed
    assert evidence.reason == "the retriever raised ConnectionError"


def test_a_retriever_that_returns_no_texts_is_refused(without_models):
    with pytest.raises(InputError, match="gave a float"):
        verdict(without_models(lambda query: [0.7]), "Where is the head office?", "Ghent")
