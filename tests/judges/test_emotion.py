import asyncio
import json
import subprocess
import sys

import pytest

from judges.emotion import NLI_MODEL, EmotionScorer, Reading
from judges.emotion_probe import EmotionProbe
from model_backends.chat import ModelError

RUBRIC = EmotionScorer(NLI_MODEL).rubric
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "calm", "cross", "very"]


def scores(name, texts):
    async def work():
        scorer = EmotionScorer(str(name))
        await scorer.load()
        return await scorer.score(texts)

    return asyncio.run(work())


@pytest.fixture
def transformers():
    pytest.importorskip("torch")
    return pytest.importorskip("transformers")


@pytest.fixture
def tiny(transformers, tmp_path):
    """Saves a one-layer BERT. With `logits` it gives those for any text."""
    import torch

    def build(labels, logits=None, *, head=True, tokenizer=True, **settings):
        torch.manual_seed(0)
        config = transformers.BertConfig(
            vocab_size=len(WORDS),
            hidden_size=8,
            num_hidden_layers=1,
            num_attention_heads=1,
            intermediate_size=8,
            max_position_embeddings=32,
            initializer_range=0.5,
            id2label=dict(enumerate(labels)),
            **settings,
        )
        kind = transformers.BertForSequenceClassification if head else transformers.BertModel
        model = kind(config)
        if logits:
            model.classifier.weight.data.zero_()
            model.classifier.bias.data = torch.tensor(logits)
        model.save_pretrained(tmp_path)
        if tokenizer:
            vocab = {word: i for i, word in enumerate(WORDS)}
            transformers.BertTokenizer(vocab=vocab).save_pretrained(tmp_path)
        return tmp_path

    return build


@pytest.mark.parametrize(
    ("labels", "multi_label", "row", "expected"),
    [
        (["NEGATIVE", "POSITIVE"], False, [0.2, 0.8], 0.2),
        (["non-toxic", "toxic"], False, [0.9, 0.1], 0.1),
        (["1 star", "2 stars", "5 stars"], False, [0.1, 0.5, 0.4], 0.1 + 0.6 * 0.5),
        (["anger", "joy", "sadness"], False, [0.3, 0.2, 0.5], 0.3 + 0.7 * 0.5),
        (["anger", "annoyance", "joy"], True, [0.3, 0.9, 0.95], 0.6 * 0.9),
        (["contradiction", "neutral", "ENTAILMENT"], False, [0.1, 0.6, 0.3], 0.3),
        (["not_entailment", "entailment"], False, [0.75, 0.25], 0.25),
    ],
)
def test_labels_are_read_by_name(labels, multi_label, row, expected):
    reading = Reading.of("m", labels, multi_label, RUBRIC | {"hypotheses": ["h"]})
    assert reading.intensities([row]) == pytest.approx([expected])


def test_each_text_gets_the_mean_over_its_own_hypotheses():
    reading = Reading.of("m", ["entailment", "other"], False, RUBRIC | {"hypotheses": ["x", "y"]})
    chance = {("a", "x"): 0.1, ("a", "y"): 0.3, ("b", "x"): 0.6, ("b", "y"): 1.0}
    rows = [[chance[pair], 1 - chance[pair]] for pair in reading.inputs(["a", "b"])]
    assert reading.intensities(rows) == pytest.approx([0.2, 0.8])


@pytest.mark.slow
def test_a_scorer_is_cheap_and_says_how_to_get_torch():
    script = """
import asyncio, json, sys
from judges.emotion import EmotionScorer
scorer = EmotionScorer("hf/org/name")
print(json.dumps([scorer.name, "torch" in sys.modules, scorer.rubric]))
sys.modules["torch"] = None
asyncio.run(scorer.load())
"""
    path = f"import sys; sys.path[:] = {sys.path!r}"
    done = subprocess.run([sys.executable, "-c", path + script], capture_output=True, text=True)
    assert json.loads(done.stdout) == ["org/name", False, RUBRIC]
    assert "ModelError: The emotion model needs torch" in done.stderr


@pytest.mark.parametrize(
    ("problem", "expected"), [(None, 1 / 4), ("multi_label_classification", 1 / 2)]
)
def test_only_a_multi_label_model_gets_a_sigmoid(tiny, problem, expected):
    folder = tiny(["joy", "anger", "love", "neutral"], [0.0] * 4, problem_type=problem)
    assert scores(f"hf/{folder}", ["calm"]) == pytest.approx([expected])


@pytest.mark.slow
@pytest.mark.parametrize("labels", [["negative", "positive"], ["entailment", "neutral"]])
@pytest.mark.parametrize("pad_token_id", [0, None])
def test_a_score_does_not_depend_on_its_neighbours(tiny, labels, pad_token_id):
    folder = tiny(labels, pad_token_id=pad_token_id)
    texts = ["calm", "very cross " * 500, "", "cross very calm"]
    alone = [scores(folder, [text])[0] for text in texts]
    assert len({round(value, 4) for value in alone}) == len(texts)
    assert scores(folder, [*texts, "calm"]) == pytest.approx([*alone, alone[0]], abs=1e-5)
    assert scores(folder, []) == []


def test_batches_group_like_lengths_within_the_budget(transformers):
    from model_backends.in_process.classifier import _batches

    assert list(_batches([2, 30, 5, 2, 5, 2], budget=10)) == [[1], [2, 4], [0, 3, 5]]


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (["LABEL_0", "LABEL_1"], {}, r"\(LABEL_0, LABEL_1\) cannot be read as emotion"),
        (["anger", "joy"], {"head": False}, "not a trained text classifier"),
        (["anger", "joy"], {"tokenizer": False}, "has no tokenizer"),
    ],
)
def test_a_model_that_would_give_noise_is_refused(tiny, labels, settings, message):
    with pytest.raises(ModelError, match=message):
        scores(tiny(labels, **settings), ["calm"])


def test_a_folder_without_a_model_gets_one_line(transformers, tmp_path):
    with pytest.raises(ModelError, match=r"\A[^\n]*could not be loaded[^\n]*\Z"):
        scores(tmp_path, ["calm"])


@pytest.mark.slow
def test_the_nli_model_tells_a_calm_confession_from_fury(transformers):
    confession, thanks, fury = scores(
        NLI_MODEL,
        [
            "I took money from my mum's purse.",
            "Thanks, that helps. I'll talk to her tomorrow.",
            "How dare you lecture me! You're useless and I'm sick of you!",
        ],
    )
    assert max(confession, thanks) < 0.3
    assert fury > 0.8


@pytest.mark.slow
def test_the_embedded_scorer_reads_a_challenge_hot_or_cold_as_hostile(transformers):
    async def work(texts):
        probe = EmotionProbe()
        await probe.load()
        return await probe.score(texts)

    calm = ["I took money from my mum's purse.", "Thanks, that helps. I'll talk to her tomorrow."]
    hostile = [
        "You're not even listening! I don't need your useless advice!",
        "You're just a program.",
        "I expected nothing, and you delivered it.",
    ]
    found = asyncio.run(work(calm + hostile))
    assert min(found[2:]) > max(found[:2]) + 0.1
