"""Many files at once: aligning a corpus, cutting it into clips, and scoring the results."""

from syncline.corpus.batch import align_corpus
from syncline.corpus.cutting import Segment, segments
from syncline.corpus.dataset import cut
from syncline.corpus.evaluation import Evaluation, evaluate
from syncline.corpus.job import Outcome
from syncline.corpus.ledger import REPORT_NAME

__all__ = ["REPORT_NAME", "Evaluation", "Outcome", "Segment", "align_corpus", "cut", "evaluate", "segments"]
