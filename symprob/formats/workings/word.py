"""Conversion of a Word document to Markdown by pandoc, with equations as LaTeX."""

import subprocess
import zipfile
from io import BytesIO

from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError, SourceLocation

OUTPUT_FORMAT = "commonmark+tex_math_dollars+pipe_tables+fancy_lists+strikeout"


def convert_word(content: bytes, file_name: str) -> str:
    location = SourceLocation(file_name)
    try:
        import pypandoc
    except ModuleNotFoundError:
        hint = 'Install it with: pip install "symprob[docx]".'
        raise InputError("reading a Word file needs the docx extra", hint, location) from None
    command = [pypandoc.get_pandoc_path(), "--sandbox", "--from=docx", f"--to={OUTPUT_FORMAT}"]
    try:
        entries = zipfile.ZipFile(BytesIO(content)).infolist()
        if sum(entry.file_size for entry in entries) > limits.DOCUMENT_BYTES:
            message = f"unpacked, this is larger than the limit of {limits.DOCUMENT_BYTES:,} bytes"
            raise LimitError(message, "Remove its pictures.", location)
        process = subprocess.run(
            [*command, "--wrap=none"],
            input=content,
            capture_output=True,
            timeout=limits.SUBMISSION_SECONDS,
            check=True,
        )
    except zipfile.BadZipFile, subprocess.SubprocessError:
        hint = "Save it again from Word as .docx, without a password."
        raise InputError("this Word file cannot be read", hint, location) from None
    return process.stdout.decode()
