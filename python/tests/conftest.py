import pyarrow as pa
import pytest

import tupleview


@pytest.fixture
def users(tmp_path):
    path = tmp_path / "users.tv"
    table = pa.table({"id": range(1000), "email": [f"u{n}@example.com" for n in range(1000)]})
    assert tupleview.write(path, table, key=["email"]) == 1000
    return path


@pytest.fixture(params=[False, True], ids=["safe", "mapped"])
def mmap(request):
    return request.param
