"""Parquet files as pyarrow writes them, read as pyarrow reads them."""

import datetime
import decimal

import pyarrow
import pytest
from pyarrow import parquet

from run_store.errors import InputError
from run_store.files import limits
from run_store.files.parquet import read_parquet_records

COLUMNS = {
    "question": ["Wie spät ist es? 你好", None],
    "options": [["a", "b"], []],
    "choices": [{"text": ["x", "y"], "label": ["A", "B"]}, None],
    "messages": [[{"role": "user", "content": None}], [None]],
    "pairs": pyarrow.array([[("a", 1)], []], pyarrow.map_(pyarrow.string(), pyarrow.int64())),
    "category": pyarrow.array(["maths", "maths"]).dictionary_encode(),
    "price": [decimal.Decimal("1.50"), None],
    "asked": [datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), None],
    "right": [True, False],
    "id": pyarrow.array([bytes(range(16)), None], pyarrow.uuid()),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "questions.parquet"


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_each_codec_with_nested_columns(path, codec):
    table = pyarrow.concat_tables([pyarrow.table(COLUMNS)] * 40)
    parquet.write_table(table, path, compression=codec, row_group_size=50)
    assert [row for _, row in read_parquet_records(path)] == table.to_pylist()


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: b"<html>", lambda data: data[:4] + data[60:]],
    ids=["cut short", "a web page", "a gap"],
)
def test_a_damaged_file_gets_one_line(path, damage, capfd):
    parquet.write_table(pyarrow.table(COLUMNS), path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="is not a whole Parquet file"):
        read_parquet_records(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("limit", "most"), [("MAX_RECORDS", 99), ("MAX_FILE_BYTES", 50_000)])
def test_limits_hold_for_the_unpacked_file(path, monkeypatch, limit, most):
    parquet.write_table(pyarrow.table({"question": ["x" * 1000] * 100}), path)
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(InputError, match="unpacked"):
        read_parquet_records(path)
