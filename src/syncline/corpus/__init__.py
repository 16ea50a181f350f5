"""Many files at once: aligning a corpus, cutting it into clips, and scoring the results."""

from syncline.corpus.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
