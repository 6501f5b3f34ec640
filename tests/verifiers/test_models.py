from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from support.mock import completion, failure, mock_server

from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Corpus, Prompt, Record, Sample
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Decoding, Encoders, ModelSpec, Rules, Runtime
from unghost.sampling.cached import CachedModel
from unghost.verifiers.models import AskedModel, RecordedModel
from unghost.verifiers.opinions import Opinions
from unghost.verifiers.protocol import Evidence, Passage, Stance, Statement, Witness

INTERPRETER = Interpreter(Rules(), EncoderSuite(Encoders(), Runtime()), "rules")
PERU = Prompt("q1", "What is the capital of Peru?")
CHILE = Prompt("q2", "What is the capital of Chile?")


def says(text, prompt=PERU):
    return Statement(prompt, text, text)


def recorded(*replies, name="other"):
    samples = tuple(reply if isinstance(reply, Sample) else Sample(reply) for reply in replies)
    return RecordedModel(name, Corpus(name, [Record(PERU, samples=samples)]), len(samples), INTERPRETER)


def asked(function):
    return AskedModel("other", CachedModel(ModelSpec(function, role="verifier")), 1, INTERPRETER)


def served_by(server):
    spec = ModelSpec("m", Decoding(base_url=server.url), Runtime(patience=0), role="verifier")
    return AskedModel("other", CachedModel(spec), 1, INTERPRETER)


@pytest.mark.parametrize(
    ("replies", "stance"),
    [
        (["Lima"], Stance.SUPPORTS),
        (["The capital of Peru is Lima."], Stance.SUPPORTS),
        (["<think>Cusco, surely?</think>Lima"], Stance.SUPPORTS),
        (["Cusco"], Stance.CONTRADICTS),
        (["Lima", "Cusco", "Lima"], Stance.SUPPORTS),
        (["Lima", "Cusco", "Quito"], Stance.CONTRADICTS),
        (["I don't know."], Stance.SILENT),
        ([Sample("Li", "filtered")], Stance.SILENT),
    ],
)
def test_the_stance_follows_the_replies(replies, stance):
    [evidence] = recorded(*replies).verify([says("Lima")])
    assert evidence.stance is stance


def test_an_answer_that_shares_only_some_words_contradicts():
    [evidence] = recorded("16 April 2018").verify([says("April 18, 2018")])
    assert evidence.stance is Stance.CONTRADICTS


@pytest.mark.parametrize(
    ("question", "answer", "other", "stance"),
    [
        ("What are the three Baltic states?", "Latvia", "Estonia, Latvia and Lithuania", Stance.CONTRADICTS),
        (
            "What are the three Baltic states?",
            "Latvia Estonia Lithuania",
            "Estonia, Latvia, Lithuania",
            Stance.SUPPORTS,
        ),
        ("Which two cities hosted?", "Riga and Oslo", "Riga, Latvia, and Oslo, Norway", Stance.SUPPORTS),
        ("Where is the Louvre?", "Paris", "Paris, France", Stance.SUPPORTS),
        ("Who wrote Middlemarch?", "G", "G. Eliot", Stance.CONTRADICTS),
        ("Who wrote Middlemarch?", "Eliot", "G. Eliot", Stance.SUPPORTS),
        ("Whom does Elizabeth Bennet marry?", "Mr", "Mr Darcy", Stance.CONTRADICTS),
        ("Which vitamin helps blood to clot?", "K", "Vitamin K", Stance.SUPPORTS),
    ],
)
def test_an_answer_that_stops_short_is_not_backed_by_the_whole(question, answer, other, stance):
    prompt = Prompt("q", question)
    model = RecordedModel("other", Corpus("other", [Record(prompt, samples=(Sample(other),))]), 1, INTERPRETER)
    [evidence] = model.verify([says(answer, prompt)])
    assert evidence.stance is stance


def test_the_commonest_other_answer_is_quoted():
    [evidence] = recorded("Quito", "Lima", "Lima").verify([says("Cusco")])
    assert evidence.quote == "Lima"


def test_a_refusal_among_the_samples_neither_agrees_nor_dissents():
    [evidence] = recorded("Lima", "Lima", "Cusco", "I don't know.").verify([says("Lima")])
    assert evidence.features["agrees"] == 0.5
    assert evidence.features["dissents"] == 0.25


def test_a_question_that_was_not_recorded_is_silent_and_has_not_failed():
    [evidence] = recorded("Lima").verify([says("Santiago", CHILE)])
    assert evidence.stance is Stance.SILENT
    assert not evidence.failed


def test_two_rows_that_ask_one_question_both_get_the_answer():
    statements = [says("Lima", PERU._replace(id="a")), says("Cusco", PERU._replace(id="b"))]
    assert [item.stance for item in recorded("Lima").verify(statements)] == [Stance.SUPPORTS, Stance.CONTRADICTS]


def test_attempts_are_none_where_nothing_was_recorded():
    lacking, found = recorded("Lima").attempts([CHILE, PERU])
    assert lacking is None
    assert found.answer == "Lima"


def test_references_are_whole_replies_without_refusals():
    witness = recorded("It is Lima. It lies on the coast.", "I don't know.")
    assert isinstance(witness, Witness)
    assert witness.references([PERU, CHILE], [[], []]) == [[Passage("It is Lima. It lies on the coast.", "other")], []]


def test_a_model_is_told_to_be_brief_only_for_a_final_answer():
    with mock_server(lambda _: completion("Lima")) as server:
        verifier = served_by(server)
        verifier.verify([says("Lima")])
        verifier.references([PERU], [[]])
        roles = [[message["role"] for message in body["messages"]] for body in server.asked]
    assert roles == [["system", "user"], ["user"]]
    assert verifier.calls == 2


def test_a_server_that_refuses_is_silent_with_its_reason():
    with mock_server(lambda _: failure(401, "invalid_api_key", "Wrong key"), passes_trial=False) as server:
        [evidence] = served_by(server).verify([says("Lima")])
    assert evidence.stance is Stance.SILENT
    assert evidence.failed
    assert "key" in evidence.reason


def test_a_function_that_raises_on_one_question_answers_the_others():
    def model(question):
        if "Chile" in question:
            raise ValueError("no atlas")
        return "Lima"

    broken, answered = asked(model).verify([says("Santiago", CHILE), says("Lima")])
    assert broken.failed
    assert "no atlas" in broken.reason
    assert answered.stance is Stance.SUPPORTS


def test_asking_ahead_starts_at_once_and_is_not_repeated():
    started = Event()

    def model(_):
        started.set()
        return "Lima"

    verifier = asked(model)
    with ThreadPoolExecutor(1) as executor:
        early = verifier.ahead(PERU, executor)
        assert started.wait(30)
        [evidence] = early.verify([says("Lima", PERU._replace(id="later"))])
    assert evidence.stance is Stance.SUPPORTS
    assert verifier.calls == 1


def test_an_answer_asked_ahead_is_not_used_for_another_question():
    verifier = asked(lambda question: "Lima" if "Peru" in question else "Santiago")
    with ThreadPoolExecutor(1) as executor:
        [evidence] = verifier.ahead(PERU, executor).verify([says("Santiago", CHILE)])
    assert evidence.stance is Stance.SUPPORTS


def test_opinions_hold_only_the_models_that_answered():
    answers = {"a": "Lima", "b": "Cusco", "c": "I don't know."}
    evidence = [recorded(text, name=name).verify([says("Cusco")])[0] for name, text in answers.items()]
    opinions = Opinions.of([[], [*evidence, Evidence("handbook", Stance.SUPPORTS, kind="documents")]])
    assert opinions.verifiers == ("a", "b")
    assert opinions.dissents.tolist() == [[0, 0], [1, 0]]
