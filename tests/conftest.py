import os
import re
from importlib.util import find_spec

import pytest

from tests.engine.builders import CURSORY, THOROUGH
from tests.skipping import skip_except_in_ci

# The `filterwarnings` of pyproject.toml, for the servers, workers and commands that the tests start.
os.environ["PYTHONWARNINGS"] = r"error::DeprecationWarning:/fairmark\b/,error::PendingDeprecationWarning:/fairmark\b/"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The long files go first, so that no process is left to finish one alone."""
    items.sort(key=lambda item: item.path.parent.name in ("app", "engine"))


@pytest.fixture(scope="session")
def small_bert(tmp_path_factory):
    """A BERT small enough to build here, so that no test downloads anything."""
    if not (find_spec("torch") and find_spec("transformers")):
        skip_except_in_ci('the bert extra is not installed: pip install ".[bert]"')
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    folder = tmp_path_factory.mktemp("small-bert")
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(re.findall(r"\w+", f"{THOROUGH} {CURSORY}".lower()))),
    ]
    (folder / "vocab.txt").write_text("\n".join(words))
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(words), initializer_range=0.1, **shape)).save_pretrained(folder)
    return str(folder)
