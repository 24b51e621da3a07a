"""`sabtxt-bert`: a language model, fine-tuned on the course's rated reviews and kept while those stay the same."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from fairmark.grading.consensus.sabtxt.ratings import Examples, estimate_by_ratings
from fairmark.grading.consensus.types import Consensus, Course, Floats, MethodError, Options
from fairmark.language import gettext as _
lazy from fairmark.grading.consensus.sabtxt.fine_tuning import RECIPE, Rater

KEPT_PREFIX = "fine-tuned-"
TRAINING_SHARE = 0.8  # of the progress bar


def sabtxt_bert(course: Course, options: Options, /) -> Iterator[Consensus]:
    if not (find_spec("torch") and find_spec("transformers")):
        raise MethodError(
            _(
                "sabtxt-bert needs PyTorch and Transformers. Install Fairmark with its bert extra "
                '(pip install ".[bert]" in its folder), or choose sabtxt-bow, which needs neither.'
            )
        )
    return estimate_by_ratings(course, options, predict_ratings)


def predict_ratings(examples: Examples, texts: Sequence[str], options: Options) -> Floats:
    digest = hashlib.sha256(json.dumps([options.text_model, RECIPE, examples]).encode()).hexdigest()[:16]
    kept = options.model_folder / f"{KEPT_PREFIX}{digest}" if options.model_folder else None
    if kept and kept.is_dir():
        return Rater(str(kept)).rate(texts, options.progress)
    rater = Rater(options.text_model)
    rater.fine_tune(examples, lambda share: options.progress(TRAINING_SHARE * share))
    if kept:
        _keep(rater, kept)
    return rater.rate(texts, lambda share: options.progress(TRAINING_SHARE + (1 - TRAINING_SHARE) * share))


def _keep(rater: Rater, folder: Path) -> None:
    """Replaces the course's model. It appears in one rename, so an interrupted run leaves no half of one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "model")
        rater.save(draft)
        with suppress(OSError):  # another run kept the same model first
            draft.rename(folder)
    for outdated in set(folder.parent.glob(f"{KEPT_PREFIX}{'[0-9a-f]' * 16}")) - {folder}:
        shutil.rmtree(outdated, ignore_errors=True)
