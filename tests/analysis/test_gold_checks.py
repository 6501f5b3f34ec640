from random import Random

from unghost.analysis.gold_checks import _MATCH, _is_contained
from unghost.answers.paper import contained

PIECES = ("a", "Al", "al", "Lima", "lima", "Zoe", "Zoë", "Æ", "ae", "1", "1,200", "1200", "C++", *"     .'-!")


def test_the_quick_tests_of_containment_agree_with_the_papers_rule():
    random = Random(0)
    for _ in range(20_000):
        alias, *responses = ("".join(random.choices(PIECES, k=random.randint(1, 4))) for _ in range(3))
        in_full = any(contained([alias], response, _MATCH) is not None for response in responses)
        assert _is_contained([alias], responses) == in_full, (alias, responses)
