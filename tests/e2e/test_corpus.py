"""Other people's recordings, where a directory of them is at hand.

Its corpus.tsv has the columns `file` and `samples`, the latter starting with a number.
"""

import csv

import pytest
from harness import stackview, stackview_json
from inputs import CORPUS, query

SIGNS_OF_MISREADING = (
    "summary IN ('damaged recording', 'damaged records', 'lines skipped', 'cut off')"
)


def entries():
    index = CORPUS / "corpus.tsv"
    if not index.exists():
        reason = "no corpus: set STACKVIEW_CORPUS"
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=reason))]
    rows = csv.DictReader(index.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [(row["file"], float(row["samples"].split()[0])) for row in rows]


@pytest.mark.parametrize("name, samples", entries())
def test_the_sample_count(tmp_path, name, samples):
    database = tmp_path / "a.db"
    stackview("import", CORPUS / name, "-o", database)
    assert stackview_json("info", database, "--json")["samples"] == samples
    assert query(database, f"SELECT text FROM warning WHERE {SIGNS_OF_MISREADING}") == []
