import pytest


@pytest.fixture
def file_with(tmp_path):
    def write(content, name="log"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write
