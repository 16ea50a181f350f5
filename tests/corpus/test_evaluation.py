import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from syncline.corpus import Evaluation, evaluate
from syncline.corpus.evaluation import compare
from syncline.corpus.intervals import Interval
from syncline.errors import InputError


def table(path, *rows, header="start\tend\ttext\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header + "".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def grid(path, tiers):
    file = textgrid.Textgrid()
    for name, entries in tiers.items():
        file.addTier(textgrid.IntervalTier(name, entries, 0, 10))
    file.save(str(path), "long_textgrid", True)
    return path


def test_boundary_figures(tmp_path):
    reference = table(tmp_path / "a.tsv", (0.3, 1, "Hello,"), (1, 2, "there"))
    result = table(tmp_path / "b.tsv", (0.31, 1.02, "hello"), (1.02, 2.15, "THERE!"))
    evaluation = evaluate(result, reference)
    assert evaluation.mean_error == pytest.approx(0.05)
    assert evaluation.median_error == pytest.approx(0.02)
    assert evaluation.summary()["within"] == {0.01: 0.25, 0.025: 0.75, 0.05: 0.75, 0.1: 0.75}


def test_untimed_and_absent_words_count_a_second_and_miss_every_window(tmp_path):
    reference = table(
        tmp_path / "a.tsv", (0, 1, "a"), (1, 2, "b"), (2, 3, "c"), (3, 4, "d"), ("", "", "unsaid")
    )
    result = table(tmp_path / "b.tsv", (0, 1, "a"), ("", "", "b"), (3, 4, "d"), (5, 6, "unsaid"))
    evaluation = evaluate(result, reference)
    assert evaluation.mean_error == 0.5
    assert evaluation.within(5) == evaluation.onset_accuracy(5) == 0.5
    assert evaluation.summary()["missing"] == 2


def test_a_word_that_one_side_splits_is_one_span():
    reference = [Interval(i, i + 1, word) for i, word in enumerate(["in", "nineteen", "oh", "six", "he"])]
    errors = compare([Interval(0, 1, "In"), Interval(1, 4.5, "1906"), Interval(4.5, 5, "he")], reference)
    assert (errors.starts, errors.ends, errors.missing) == ((0, 0, 0.5), (0, 0.5, 0), 0)


def test_phones_ignore_stress_and_a_phone_with_no_counterpart_is_not_scored():
    reference = [Interval(0, 1, "ae"), Interval(1, 2, "n"), Interval(2, 3, "d")]
    errors = compare([Interval(0, 1, "AE1"), Interval(1, 3, "N")], reference, "phones")
    assert (errors.starts, errors.ends, errors.missing) == ((0, 0), (0, 1), 1)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 999)), min_size=1, max_size=30))
def test_onset_accuracy_agrees_with_mir_eval(hundredths):
    alignment = pytest.importorskip("mir_eval.alignment")
    wanted, found = np.sort(np.array(hundredths) / 100, axis=0).T
    sides = ([Interval(start, None, f"w{i}") for i, start in enumerate(side)] for side in (found, wanted))
    evaluation = Evaluation({"song": compare(*sides)})
    assert evaluation.onset_accuracy() == pytest.approx(alignment.percentage_correct(wanted, found))
    errors = evaluation.median_error, evaluation.mean_error
    assert errors == pytest.approx(alignment.absolute_error(wanted, found))


def test_overlapping_speakers_are_compared_tier_by_tier(tmp_path):
    reference = grid(tmp_path / "a.TextGrid", {"A - words": [(1, 2, "yes")], "B - words": [(1.1, 3, "no")]})
    result = grid(tmp_path / "b.TextGrid", {"A - words": [(1.2, 2, "yes")], "B - words": [(1.1, 3, "no")]})
    assert evaluate(result, reference).mean_error == pytest.approx(0.05)


def test_folders_pair_by_name_and_onsets_average_over_files(tmp_path):
    table(tmp_path / "ref/s/a.words.tsv", (0, 1, "x"), (1, 2, "y"), (2, 3, "z"))
    table(tmp_path / "ref/s/a.phones.tsv", (0, 1, "k"))
    table(tmp_path / "ref/b.tsv", (0, 1, "x"), header="")
    (tmp_path / "out/s").mkdir(parents=True)
    grid(tmp_path / "out/s/a.TextGrid", {"words": [(0, 1, "x"), (1, 2, "y"), (2, 3, "z")], "phones": []})
    evaluation = evaluate(tmp_path / "out", tmp_path / "ref")
    assert list(evaluation.files) == ["b", "s/a"]
    assert evaluation.onset_accuracy() == 0.5
    assert evaluation.within(0.1) == 0.75


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.tsv", "0\t1\tx\n1,2,y\n", "line 2"),
        ("r.tsv", "nan\t1\tx\n", "line 1"),
        ("r.tsv", "start\tend\n0\t1\n", "no column of text"),
        ("r.tsv", "", "no timed words"),
        ("r.tsv", "0\t1\tother\n", "in common"),
        ("r.TextGrid", "not a grid", "not a TextGrid"),
        ("r.doc", "", "give a .json"),
    ],
)
def test_bad_references_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        evaluate(table(tmp_path / "result.tsv", (0, 1, "x")), tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_saved_by_a_spreadsheet(tmp_path, encoding):
    (tmp_path / "r.tsv").write_text('"Word"\t"Start"\t"End"\r\n"é"\t"0"\t"1.5"\r\n', encoding, newline="")
    assert evaluate(table(tmp_path / "result.tsv", (0, 1, "é")), tmp_path / "r.tsv").mean_error == 0.25
