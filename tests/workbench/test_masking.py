"""A case is masked as it enters, and its labels still match."""

import pytest

import contextbath
from contextbath.cases import Case
from contextbath.workbench.corpora.masking import masked_case
from contextbath.workbench.measure.tables import SCHEMAS
from tests.chat import call, user

KEY = "ghp_" + "a1B2" * 9
NOTES = f"Always deploy with {KEY} from the runner.\nSet DB_PASS=walrus for walrus on staging."
UNMASKED = contextbath.Ruleset.load("standard").extend(name="unmasked", mask_secrets=False)


def case(*quotes):
    return {"id": "a", "request": {"context": NOTES}, "labels": {"mustKeep": list(quotes)}}


def estimated(*arguments, **options):
    return contextbath.evaluate(*arguments, **{"tokenizer": "estimate", "workers": 1, "cache": False} | options)


@pytest.mark.parametrize(
    ("quote", "masked"),
    [
        (f"deploy with {KEY} from", "deploy with [secret] from"),
        (f"deploy  with {KEY[:12]}", "deploy with [secret]"),
        (f"{KEY[-9:]} from the runner", "[secret] from the runner"),
        (KEY[5:20], "[secret]"),
        ("DB_PASS=walrus for walrus", "DB_PASS=[secret] for walrus"),
        ("walrus on staging", "walrus on staging"),
        ("Who is walrus?", "Who is walrus?"),
    ],
)
def test_a_quote_is_masked_as_its_place_is(quote, masked):
    once = masked_case(Case.of(case(quote)))
    assert once.labels.must_keep == (masked,)
    assert masked_case(once) == once


def test_a_quote_is_scored_by_the_words_around_its_secret():
    result = estimated(case(f"deploy with {KEY}", KEY), {"standard": "standard", "masks": lambda *_: "Use [secret]."})
    assert result.cases[["must_keep", "must_keep_of"]].to_numpy().tolist() == [[1, 1], [0, 1]]


def test_a_rule_set_that_masks_nothing_shows_only_its_own_text(tmp_path):
    for _ in range(2):
        result = estimated(case(KEY), ["standard", UNMASKED, "tail"], cache=tmp_path)
        assert KEY in result.text("a", "unmasked")
        assert result.summary().loc["unmasked", "must_keep"] == 1
        for table in map(result.select, SCHEMAS):
            assert KEY not in (table[table["variant"] != "unmasked"] if "variant" in table else table).to_json()


@pytest.mark.parametrize("masks", [True, False])
def test_a_function_may_ask_for_the_secrets(masks):
    seen = []

    def plain(request, budget):
        seen.append(request.context)
        return request.context

    async def waiting(request, budget):
        return plain(request, budget)

    plain.mask_secrets = waiting.mask_secrets = masks
    texts = estimated(case(), [plain, waiting]).select("texts")["text"]
    assert [KEY in text for text in [*seen, *texts]] == [not masks] * 4


def test_what_the_caller_gave_stays_as_given():
    given = {"messages": [user(NOTES), *call("login", "ok", password="walrus", pin={"password": 12345678})]}
    request = contextbath.Request.of(given)
    before = request.to_dict()
    treatment, result = contextbath.treat(request), estimated(request, "tail", cuts=[1])
    assert treatment.request.to_dict() == request.to_dict() == before
    [stored] = result.case("1").request.messages[1].tool_calls
    assert stored.values() == [("password", "[secret]")] * 2
