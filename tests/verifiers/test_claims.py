"""The local claim checker: by words alone, with a stand-in entailment model, and a few cases with the real one."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from support.claims import POLICY, Testimony, served

from unghost.guard.claims import default_weights, weigh_claims
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Runtime
from unghost.verifiers.claims import open_checker
from unghost.verifiers.claims.local import ENGLISH_CHECKER, MULTILINGUAL_CHECKER
from unghost.verifiers.claims.terse import terse_answer
from unghost.verifiers.protocol import Evidence, Stance

ENCODERS = EncoderSuite(Encoders(), Runtime(), None)
BY_WORDS = open_checker("words", None, ENCODERS)
HOTEL = json.dumps(
    {
        "name": "Hotel Sol",
        "hours": {"Monday": "9:0-17:0", "Tuesday": "9:0-17:0", "Saturday": "10:0-14:0"},
        "amenities": {"OutdoorPool": False, "WiFi": "free", "TakeOut": True, "parking": None},
    }
)


def first_evidence(attempt, verifiers=(), checker=BY_WORDS):
    return checker.verify([attempt], verifiers)[0][0][0]


def recording_checker():
    """A checker whose entailment model finds nothing, with the model and the pair of everything that it was asked."""
    asked = []

    def entailment_named(name):
        def entailment(pairs):
            asked.extend((name, pair) for pair in pairs)
            return np.full((len(pairs), 2), 0.01)

        return entailment

    return open_checker(None, None, SimpleNamespace(entailment_named=entailment_named)), asked


@pytest.mark.parametrize(
    ("reply", "stance"),
    [
        ("Returns are accepted within thirty days of delivery.", Stance.SUPPORTS),
        ("Returns are accepted within 60 days of delivery.", Stance.CONTRADICTS),
        ("Returns are accepted within 30 weeks of delivery.", Stance.CONTRADICTS),
        ("Sale items can be returned.", Stance.CONTRADICTS),
        ("There is a lifetime warranty.", Stance.SILENT),
    ],
)
def test_words_tell_supported_from_contradicted_and_unsupported(reply, stance):
    assert first_evidence(served(reply, POLICY)).stance is stance


def checker_that_finds(entails, contradicts):
    def entailment(pairs):
        return np.tile([entails, contradicts], (len(pairs), 1))

    return open_checker(None, None, SimpleNamespace(entailment_named=lambda _: entailment))


@pytest.mark.parametrize(
    ("reply", "passage", "contradicted"),
    [
        ("Take the tablets after meals.", "Take the tablets before meals.", True),
        ("Step 7: Serve the curry with rice.", "Serve the curry with rice and pickles.", False),
        ("Here is how raffles work:", "Raffles work in reverse.", False),
        ("A reverse raffle works well.", "How does a reverse raffle work?", False),
    ],
    ids=["one word differs", "copied words", "a lead-in", "a question"],
)
def test_a_model_that_sees_contradictions_everywhere_needs_a_difference(reply, passage, contradicted):
    evidence = first_evidence(served(reply, [passage], question=""), checker=checker_that_finds(0.001, 0.99))
    assert (evidence.stance is Stance.CONTRADICTS) == contradicted


@pytest.mark.parametrize(
    ("reply", "plain"),
    [
        ("Consult a professional locksmith.", True),
        ("If that fails, consult a professional locksmith.", False),
        ("If that fails, call 555 1234.", True),
    ],
)
def test_an_aside_is_a_plain_fault_only_with_a_new_name_or_number(reply, plain):
    evidence = first_evidence(served(reply, POLICY, question=""))
    assert evidence.features["prose_words.plainly_unsupported"] == plain


def test_a_leading_question_is_no_evidence():
    attempt = served("The store has a loyalty scheme.", POLICY, "Does the store have a loyalty scheme?")
    assert weigh_claims(attempt, BY_WORDS.verify([attempt])[0]).risk > default_weights().threshold


def test_a_new_name_is_flagged_in_a_script_without_capitals():
    attempt = served("中国的首都是南京。", ["北京是中国的首都。"], question="")
    assert weigh_claims(attempt, BY_WORDS.verify([attempt])[0]).risk > default_weights().threshold


def test_evidence_quotes_its_sentence_and_names_its_passage():
    evidence = first_evidence(served("Standard shipping costs $9.", POLICY))
    assert evidence.quote == "Standard shipping costs $4.99."
    assert evidence.source == "passage 2"


def test_an_unsupported_claim_names_the_words_that_are_lacking():
    evidence = first_evidence(served("Shipping includes free insurance.", POLICY))
    assert evidence.reason == "unsupported: the evidence lacks free, insurance"


@pytest.mark.parametrize(
    ("reply", "stance", "quote"),
    [
        ("Hotel Sol has an outdoor pool.", Stance.CONTRADICTS, "amenities.OutdoorPool: false"),
        ("While it has no pool, it does not offer takeout.", Stance.CONTRADICTS, "amenities.TakeOut: true"),
        ("Wi-Fi is not available.", Stance.CONTRADICTS, 'amenities.WiFi: "free"'),
        ("It has no parking.", Stance.SILENT, "amenities.parking: null"),
        ("It is open on Saturday from 9 AM to 5 PM.", Stance.CONTRADICTS, 'hours.Saturday: "10:0-14:0"'),
    ],
)
def test_a_claim_that_goes_against_a_json_field_quotes_it(reply, stance, quote):
    evidence = first_evidence(served(reply, [HOTEL]))
    assert evidence.stance is stance
    assert evidence.quote == quote


@pytest.mark.parametrize(
    "reply", ["Hotel Sol has no pool, but offers takeout.", "Its hours are Monday to Tuesday from 9 AM to 5:00 PM."]
)
def test_a_claim_that_follows_json_fields_has_a_low_risk(reply):
    attempt = served(reply, [HOTEL])
    assert weigh_claims(attempt, BY_WORDS.verify([attempt])[0]).risk < default_weights().threshold


def test_one_object_of_a_list_is_not_supported_by_anothers_fields():
    plans = json.dumps([{"plan": "Team", "price": 45}, {"plan": "Business", "price": 120}])
    assert first_evidence(served("The Team price is 120.", [plans])).stance is Stance.CONTRADICTS


def test_the_end_of_a_very_long_passage_reaches_the_model():
    filler = " ".join(f"Shelf {number} holds boxes." for number in range(3000))
    checker, asked = recording_checker()
    checker.verify([served("The vault code is 7421.", [f"{filler} The vault has the code 7421."])])
    assert asked == [(ENGLISH_CHECKER, ("The vault has the code 7421.", "The vault code is 7421."))]


def test_a_pronoun_is_judged_with_what_it_refers_to():
    checker, asked = recording_checker()
    checker.verify([served("Ada Lovelace was a writer. She died in 1852.", ["Ada Lovelace wrote. She died in 1852."])])
    assert (ENGLISH_CHECKER, ("Ada Lovelace died in 1852.", "Ada Lovelace died in 1852.")) in asked


@pytest.mark.parametrize("text", ["北京是中国的首都。", "Berlin ist die Hauptstadt und liegt an der Spree."])
def test_other_languages_go_to_the_multilingual_model(text):
    checker, asked = recording_checker()
    checker.verify([served(text, [text], question="")])
    assert {model for model, _ in asked} == {MULTILINGUAL_CHECKER}


def test_the_served_sample_is_no_evidence_for_itself():
    claim = "Ada Lovelace died in 1852."
    attempt = served(claim, samples=[claim, claim, "Ada Lovelace died in 1860.", "She was a poet."])
    assert first_evidence(attempt._replace(served=0)).features["repeated"] == pytest.approx(1 / 3)
    assert first_evidence(attempt).features["repeated"] == pytest.approx(2 / 4)


def test_each_source_gives_one_piece_of_evidence():
    claim = "Standard shipping costs $4.99."
    witnesses = [Testimony("handbook", "documents", [claim]), Testimony("other", "model", [claim, claim])]
    (by_claim,) = BY_WORDS.verify([served(claim, POLICY, samples=[claim, claim])], witnesses)
    assert [item.verifier for item in by_claim[0]] == ["passages", "samples", "handbook", "other"]


def test_a_model_without_a_reply_leaves_a_claim_unjudged():
    attempt = served("Lima is the capital.")
    assert weigh_claims(attempt, BY_WORDS.verify([attempt], [Testimony("other", "model", [])])[0]) is None


def test_a_function_is_given_each_claim():
    def verify(statements):
        return [Evidence("mine", Stance.SUPPORTS, quote=statement.text) for statement in statements]

    attempts = [served("Hello!"), served("Lima is big. It is old.")]
    found = BY_WORDS.verify(attempts, [SimpleNamespace(name="mine", kind="function", verify=verify)])
    assert [[evidence[0].quote for evidence in reply] for reply in found] == [[], ["Lima is big.", "Lima is old."]]


def test_threads_get_what_one_call_gets():
    attempts = [served(f"Returns are accepted within {days} days.", POLICY) for days in range(20, 40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda attempt: BY_WORDS.verify([attempt])[0], attempts)) == BY_WORDS.verify(attempts)


@pytest.mark.parametrize(
    ("question", "claim", "statement"),
    [
        ("What is the capital?", "It's Cusco.", 'The answer to "What is the capital?" is Cusco.'),
        ("Can I return my sale items?", "No, you can't.", "You can return your sale items."),
        ("Do gift cards expire?", "Yes", "gift cards expire."),
    ],
)
def test_a_terse_reply_is_stated_with_its_question(question, claim, statement):
    assert terse_answer(question, claim).statement == statement


def test_a_whole_sentence_is_not_terse():
    assert terse_answer("What is the capital?", "Lima is big.") is None


def test_the_default_models_flag_wrong_replies_and_pass_right_ones():
    peru = ["Lima is the capital of Peru. Cusco was the capital of the Inca Empire."]
    is_wrong = {
        served("Lima", peru, "What is the capital of Peru?"): False,
        served("Cusco", peru, "What is the capital of Peru?"): True,
        served("The capital of Peru is Cusco.", peru, "What is the capital of Peru?"): True,
        served("No", POLICY, "Can I return sale items?"): False,
        served("Yes", POLICY, "Can I return sale items?"): True,
        served("You can send it back within thirty days of delivery.", POLICY, "How do returns work?"): False,
        served("I can't verify this, but you have 90 days to return it.", POLICY, "How do returns work?"): True,
    }
    found = open_checker(None, None, ENCODERS).verify(list(is_wrong))
    risks = [weigh_claims(attempt, evidence).risk for attempt, evidence in zip(is_wrong, found, strict=True)]
    assert [risk > default_weights().threshold for risk in risks] == list(is_wrong.values())
