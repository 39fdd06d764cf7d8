import pytest
from policy_files import WordEncoder

from tillkeeper.domain.asking import asks, question_in
from tillkeeper.models.kept_vectors import KeptVectors


@pytest.mark.parametrize(
    ("sentences", "kept"),
    [
        (["We moved house.", "Do gift cards expire?", "Thanks."], [1]),
        (["We moved house.", "We want to pay by wire.", "Is that possible?"], [1, 2]),
        (["Hi, how are you?", "I would like to know when gift cards expire."], [1]),
        (["We moved house.", "Thanks."], []),
        ([], []),
    ],
)
def test_a_question_keeps_only_the_sentence_that_it_leans_on(sentences, kept):
    assert question_in(sentences, set(filter(asks, sentences))) == " ".join(sentences[number] for number in kept)


def test_many_examples_are_embedded_once_on_a_machine_for_each_encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("TILLKEEPER_CACHE", str(tmp_path))
    texts = [f"question{number}" for number in range(50)]
    encoders = WordEncoder(), WordEncoder(), WordEncoder("other")
    first, second, _ = (KeptVectors(encoder).encode(texts) for encoder in encoders)
    assert (first == second).all()
    assert [len(encoder.seen) for encoder in encoders] == [50, 0, 50]
