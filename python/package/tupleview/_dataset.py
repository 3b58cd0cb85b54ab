"""A folder's table, with the calls that change it."""

import datetime as dt
import os
from collections.abc import Iterable
from typing import Any, final

from . import _native
from ._write import Target, put, schema_text


@final
class Dataset(_native.Rows):
    """The table in a folder. It is read as `open` gives it, and each change is one commit.

    After a change it shows the newest version, which has other writers' changes too.
    """

    _folder: str

    def __new__(cls, path: str | os.PathLike[str]) -> "Dataset":
        folder = os.path.realpath(path)
        rows = _native.open(folder)
        if rows.version is None:
            raise NotADirectoryError(f"{folder} is no folder; write one with append=True")
        dataset = super().__new__(cls, rows)
        dataset._folder = folder
        return dataset

    def upsert(self, data: Any, *, schema: _native.Schema | str | None = None) -> int:
        """Puts each row in the place of those with its key, or else at the end.

        `data` and `schema` are as for `write`. It returns the number of rows that were given.
        """
        count = put(Target(self._open_folder(), "upsert", [], schema_text(schema)), data)
        self.refresh()
        return count

    def delete(self, keys: Iterable[Any]) -> int:
        """Removes the rows with these keys, given as for `lookup`, and returns their number."""
        count = _native.delete(self._open_folder(), self, keys)
        self.refresh()
        return count

    def compact(self) -> None:
        """Merges small parts. The rows and their order stay the same."""
        _native.compact(self._open_folder())
        self.refresh()

    def drop_column(self, name: str) -> None:
        """Removes a column. Its values never come back, even under the same name."""
        _native.alter(self._open_folder(), [name], [])
        self.refresh()

    def rename_column(self, old: str, new: str) -> None:
        """Gives a column another name. No row is rewritten."""
        _native.alter(self._open_folder(), [], [(old, new)])
        self.refresh()

    def vacuum(self, older_than: dt.timedelta | None = None) -> dict[str, int]:
        """Deletes the versions that were replaced longer ago than that, seven days by default.

        It returns the numbers of `versions`, `files` and `bytes` that it has deleted.
        """
        counts = _native.vacuum(self._open_folder(), older_than)
        self.refresh()
        return dict(zip(("versions", "files", "bytes"), counts, strict=True))

    def _open_folder(self) -> str:
        """A table that is closed raises here, before anything is committed."""
        return self.__enter__()._folder
