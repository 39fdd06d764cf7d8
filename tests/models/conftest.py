import pytest

from tillkeeper.models.classifier import Classifier
from tillkeeper.models.encoder import LocalEncoder


@pytest.fixture(scope="session")
def classifier():
    return Classifier(LocalEncoder())
