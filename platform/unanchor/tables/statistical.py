"""The data files of SPSS and Stata."""

import io
from pathlib import Path

import pandas as pd

from unanchor.errors import UnanchorError
from unanchor.tables.cells import cell_text, column_text
from unanchor.tables.grid import Grid
from unanchor.tables.limits import check_shape


def read_statistical(path: Path, content: bytes, is_stata: bool, max_columns: int) -> Grid:
    """Cells hold the codes, and values that the file declares missing are blank."""
    import pyreadstat

    read = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    try:
        _, about = read(io.BytesIO(content), metadataonly=True)
        check_shape(path, about.number_rows or 0, len(about.column_names), max_columns)
        frame, about = read(io.BytesIO(content), output_format="pandas")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        program = "Stata" if is_stata else "SPSS"
        raise UnanchorError(f"{path} cannot be read as a file of {program} ({error}).") from None
    index = pd.RangeIndex(1, len(frame) + 1)
    labels = {
        name: {cell_text(code): label.strip() for code, label in words.items()}
        for name, words in about.variable_value_labels.items()
    }
    columns = [column_text(frame[name]).set_axis(index) for name in frame]
    return Grid(list(frame.columns), columns, labels=labels)
