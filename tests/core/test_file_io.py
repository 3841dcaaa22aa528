from pathlib import Path

import pytest

import symprob
from symprob.core import files

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_read_text_detects_encoding(tmp_path, encoding):
    text = (EXAMPLES_DIRECTORY / "factory-zh.prob").read_text("utf-8")
    (tmp_path / "f.prob").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert files.read_text(tmp_path / "f.prob") == text


def test_write_atomically_keeps_existing_file_on_error(tmp_path, monkeypatch):
    def write_to_full_disk(path, data):
        with path.open("wb") as file:
            file.write(data[:1])
        raise OSError(28, "No space left on device")

    (output_path := tmp_path / "out.txt").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_to_full_disk)
    with pytest.raises(symprob.Error, match="No space"):
        files.write_atomically(output_path, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
